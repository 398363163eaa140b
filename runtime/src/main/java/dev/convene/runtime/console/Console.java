package dev.convene.runtime.console;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.linux.Outlet;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This process's stdout and stderr, and the files that the user named, as the observer of a job.
 */
public final class Console implements JobObserver {
  private final OutputStyle style;
  private final long began = System.currentTimeMillis() / 1000;
  private final Archive archive;
  private final Page stdout;
  private final Page stderr;
  private final @Nullable Page document;
  private final Set<StreamName> terminals = EnumSet.noneOf(StreamName.class);
  private final Map<StreamName, Page[]> files = new EnumMap<>(StreamName.class);
  private volatile @Nullable Placement placement;

  /** {@code broken} is called, on any thread, if something can no longer be written. */
  public Console(OutputStyle style, Consumer<Failure> broken) {
    this.style = style;
    archive = new Archive(broken);
    stdout = page(StreamName.STDOUT, broken);
    Page own = page(StreamName.STDERR, broken);
    // Two writers to one file would cut into each other's lines.
    stderr = Outlet.of(StreamName.STDERR).isSameAs(Outlet.of(StreamName.STDOUT)) ? stdout : own;
    document = style.document().map(this::page).orElse(null);
  }

  /** Writes to stdout, for a command that runs no job. */
  public static void print(byte[] bytes) throws JobException {
    Outlet.of(StreamName.STDOUT).write(ByteBuffer.wrap(bytes));
  }

  /** The job's streams, set up to be shown here. */
  public Streams streams(JobSpec spec) {
    Streams asked = spec.streams();
    boolean alone = spec.apps().size() == 1 && spec.apps().getFirst().ranks().orElse(0) == 1;
    return new Streams(
        asked.stdin(),
        asked.pty() || isWatched(StreamName.STDOUT),
        asked.merged(),
        unfinished(StreamName.STDOUT, alone),
        unfinished(StreamName.STDERR, alone));
  }

  @Override
  public void placed(Placement ranks) {
    placement = ranks;
    style
        .files()
        .forEach(
            (stream, name) -> {
              Page[] pages = new Page[ranks.size()];
              Arrays.setAll(
                  pages,
                  rank ->
                      archive.page(
                          name.fill(rank, ranks, began), () -> new Lines(this::tag, false)));
              files.put(stream, pages);
            });
  }

  @Override
  public void output(Output output, Runnable consumed) {
    Optional<OffsetDateTime> stamp =
        style.stamped()
            ? Optional.of(OffsetDateTime.now(ZoneId.systemDefault()))
            : Optional.empty();
    Page shown =
        document != null ? document : output.stream() == StreamName.STDOUT ? stdout : stderr;
    Page[] kept = files.get(output.stream());
    List<Page> pages =
        kept == null
            ? List.of(shown)
            : style.copied() ? List.of(kept[output.rank()], shown) : List.of(kept[output.rank()]);
    Runnable written = whenAll(pages.size(), consumed);
    for (Page page : pages) {
      page.write(out -> page.format().output(output, stamp, out), written);
    }
  }

  @Override
  public void exited(int rank, Exit exit) {
    Page page = document;
    if (page != null) {
      page.write(out -> page.format().exited(rank, exit, out), () -> {});
    }
  }

  @Override
  public void notice(String text) {
    if (style.voice() != OutputStyle.Voice.QUIET) {
      answer(text);
    }
  }

  @Override
  public void answer(String text) {
    say(text.lines().toList(), () -> {});
  }

  @Override
  public void detail(String text) {
    if (style.voice() == OutputStyle.Voice.VERBOSE) {
      answer(text);
    }
  }

  /** Ends the document and the files, and runs {@code written} when they are whole. */
  public void close(JobResult result, Runnable written) {
    Page page = document;
    Runnable done = whenAll(page == null ? 1 : 2, written);
    if (page != null) {
      page.write(out -> page.format().end(result, out), done);
    }
    archive.close(done);
  }

  /** Tells why the job failed, if it did, and runs {@code written} when all words are out. */
  public void conclude(JobResult result, Runnable written) {
    List<String> lines = new ArrayList<>();
    result
        .failure()
        .filter(failure -> !failure.isClosedOutput())
        .ifPresent(failure -> lines.addAll(failure.message().lines().toList()));
    if (!result.lastWords().isEmpty()) {
      lines.add("its last lines on stderr:");
      result.lastWords().forEach(line -> lines.add("  | " + line));
    }
    if (result.outputAbandoned()) {
      lines.add("dropped the rest of the job's output, which was not being read");
    }
    say(lines, written);
  }

  private Page page(StreamName stream, Consumer<Failure> broken) {
    Outlet outlet = Outlet.of(stream);
    if (outlet.isTerminal()) {
      terminals.add(stream);
    }
    return new Page(
        new Scribe(broken),
        outlet::write,
        new Lines(this::tag, style.coloured() && terminals.contains(stream)));
  }

  private Page page(OutputStyle.Document wanted) {
    if (wanted.file().isPresent()) {
      return archive.page(wanted.file().get(), wanted::format);
    }
    stdout.write(wanted.format()::begin, () -> {});
    return new Page(stdout.scribe(), stdout.target(), wanted.format());
  }

  private String tag(int rank) {
    return style.tag().fill(rank, requireNonNull(placement), began);
  }

  private void say(List<String> lines, Runnable written) {
    stderr.write(
        out -> {
          for (String line : lines) {
            ((Lines) stderr.format()).endLine(out);
            out.text("convene: " + line + "\n");
          }
        },
        written);
  }

  /** Whether somebody sees this stream as it is written. */
  private boolean isWatched(StreamName stream) {
    return terminals.contains(stream)
        && document == null
        && (style.copied() || !style.files().containsKey(stream));
  }

  private Streams.Unfinished unfinished(StreamName stream, boolean alone) {
    if (document != null || style.stamped() || !style.tag().text().isEmpty()) {
      return isWatched(stream) ? Streams.Unfinished.SHOW : Streams.Unfinished.HOLD;
    }
    return alone ? Streams.Unfinished.PASS : Streams.Unfinished.SHOW;
  }

  private static Runnable whenAll(int count, Runnable work) {
    AtomicInteger left = new AtomicInteger(count);
    return () -> {
      if (left.decrementAndGet() == 0) {
        work.run();
      }
    };
  }
}
