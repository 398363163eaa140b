package dev.convene.runtime.console;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.linux.Outlet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** This process's stdout and stderr, as the observer of a job. */
public final class Console implements JobObserver {
  private record Page(Scribe scribe, Lines lines, boolean isTerminal) {}

  private final OutputStyle style;
  private final Page stdout;
  private final Page stderr;

  /** {@code broken} is called, on any thread, if a stream can no longer be written. */
  public Console(OutputStyle style, Consumer<Failure> broken) {
    this.style = style;
    Outlet out = Outlet.of(StreamName.STDOUT);
    Outlet err = Outlet.of(StreamName.STDERR);
    stdout = new Page(new Scribe(out, broken), new Lines(style.tagged()), out.isTerminal());
    // Two writers to one file would cut into each other's lines.
    stderr =
        err.isSameAs(out)
            ? stdout
            : new Page(new Scribe(err, broken), new Lines(style.tagged()), err.isTerminal());
  }

  /** How the ranks' streams should be set up to be shown here. */
  public Streams streams(JobSpec spec) {
    boolean alone = spec.apps().size() == 1 && spec.apps().getFirst().ranks().orElse(0) == 1;
    return new Streams(
        true,
        style.pty() || stdout.isTerminal(),
        unfinished(stdout, alone),
        unfinished(stderr, alone));
  }

  @Override
  public void output(Output output, Runnable consumed) {
    Page page = output.stream() == StreamName.STDOUT ? stdout : stderr;
    page.scribe().write(out -> page.lines().append(output, out), consumed);
  }

  @Override
  public void notice(String text) {
    say(List.of(text), () -> {});
  }

  @Override
  public void detail(String text) {
    if (style.verbose()) {
      notice(text);
    }
  }

  /** Tells why the job failed, if it did, and runs {@code written} when all words are out. */
  public void conclude(JobResult result, Runnable written) {
    List<String> lines = new ArrayList<>();
    // Like any tool, Convene says nothing when its reader has merely seen enough.
    result
        .failure()
        .filter(
            failure ->
                !(failure instanceof Failure.Cancelled(Signal signal) && signal == Signal.PIPE))
        .ifPresent(failure -> lines.add(failure.message()));
    if (!result.lastWords().isEmpty()) {
      lines.add("its last lines on stderr:");
      result.lastWords().forEach(line -> lines.add("  | " + line));
    }
    if (result.outputAbandoned()) {
      lines.add("dropped the rest of the job's output, which was not being read");
    }
    say(lines, written);
  }

  private void say(List<String> lines, Runnable written) {
    stderr
        .scribe()
        .write(
            out -> lines.forEach(line -> stderr.lines().appendOwn("convene: " + line + "\n", out)),
            written);
  }

  private Streams.Unfinished unfinished(Page page, boolean alone) {
    if (style.tagged()) {
      return page.isTerminal() ? Streams.Unfinished.SHOW : Streams.Unfinished.HOLD;
    }
    return alone ? Streams.Unfinished.PASS : Streams.Unfinished.SHOW;
  }
}
