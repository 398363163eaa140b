package dev.convene.runtime.main;

import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.core.tool.ParentTool;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.StdinReader;
import dev.convene.runtime.os.Terminal;
import dev.convene.runtime.text.JobIds;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job as if this process were the job: with its streams, its signals, its terminal and in
 * the end its exit status. It takes all of those over, so it is for the command alone.
 */
public final class ForegroundJob implements ForwardingObserver, Terminal.Events {
  private static final List<Signal> FORWARDED = List.of(Signal.USR1, Signal.USR2);

  /** For the last words to be written, where their reader may have stalled. */
  private static final Duration FAREWELL = Duration.ofSeconds(1);

  /** For a debugger's daemons to finish after a job that has ended well. */
  private static final Duration DAEMONS_GRACE = Duration.ofSeconds(5);

  private final PoolBackend backend;
  private final CompletableFuture<Job> job = new CompletableFuture<>();
  private final CompletableFuture<JobResult> impatience = new CompletableFuture<>();
  private final CommandSignals termination = new CommandSignals(this::interrupted);
  private final Console console;
  private final JobObserver view;
  private CompletableFuture<String> poolName = new CompletableFuture<>();
  private boolean held;

  private @Nullable PoolTools tools;
  private Optional<Terminal> terminal = Optional.empty();
  private volatile @Nullable StdinReader stdinReader;
  private volatile @Nullable JobResult outcome;

  private ForegroundJob(PoolBackend backend, StandardStreams standardStreams, OutputStyle style) {
    this.backend = backend;
    console =
        new Console(
            standardStreams,
            style,
            Optional.empty(),
            failure -> job.join().cancel(failure, Signal.TERM));
    view = console.observer();
  }

  /**
   * Runs the job in a pool of its own. Returns its status, unless this process must die of a
   * signal.
   */
  public static int run(
      JobSpec spec,
      OutputStyle style,
      Cluster cluster,
      Caller caller,
      boolean allowTools,
      Consumer<JobResult> epilogue)
      throws JobException {
    StandardStreams standardStreams = new StandardStreams();
    Consumer<String> remarks =
        text ->
            standardStreams.say(
                style.verbosity() == OutputStyle.Verbosity.QUIET ? List.of() : List.of(text),
                () -> {});
    LocalPool localPool =
        LocalPool.open(cluster, false, caller.environment(), caller.directory(), remarks);
    ForegroundJob foreground = new ForegroundJob(localPool, standardStreams, style);
    JobSpec directed =
        allowTools || caller.environment().containsKey(ParentTool.URI)
            ? foreground.admit(
                new PoolTools(localPool, caller.environment(), caller.directory(), remarks),
                allowTools,
                spec)
            : spec;
    foreground.poolName = localPool.listenUnnamed();
    foreground.terminal = localPool.linux().terminal(foreground);
    localPool.linux().loop().soon(() -> foreground.terminal.ifPresent(Terminal::watch));
    return foreground.supervise(directed, epilogue);
  }

  /** The same in a lasting pool. */
  public static int run(JobSpec spec, OutputStyle style, String pool, Consumer<JobResult> epilogue)
      throws JobException {
    ForegroundJob foreground =
        new ForegroundJob(RemotePool.connect(pool), new StandardStreams(), style);
    foreground.poolName.complete(pool);
    return foreground.supervise(spec, epilogue);
  }

  @Override
  public JobObserver next() {
    return view;
  }

  @Override
  public void accepted(int id) {
    if (tools != null) {
      tools.accepted(id);
    }
    if (held) {
      var _ =
          poolName.thenAccept(
              pool ->
                  answer("the ranks are held until 'convene release " + JobIds.of(pool, id) + "'"));
    }
  }

  @Override
  public void input(Intake intake) {
    stdinReader = StdinReader.start(intake);
  }

  @Override
  public void exited(int rank, Exit exit) {
    view.exited(rank, exit);
    if (terminal.isPresent() && terminal.get().isLentTo(rank)) {
      terminal.get().reclaim();
      if (exit.signal() == Signal.INT.number() && !termination.received()) {
        // Ctrl-C reached that rank alone. It was meant for the job, and for the script around it.
        termination.receive(Signal.INT);
        Signals.ignore(Signal.INT);
        Signals.killOwnGroup(Signal.INT);
      }
    }
  }

  @Override
  public void suspended() {
    Signals.killOwnGroup(Signal.TSTP);
  }

  @Override
  public void unavailable(int rank) {
    notice(
        (rank < 0 ? "ssh" : "rank " + rank)
            + " waits for the terminal; bring the job to the foreground with fg");
  }

  /**
   * Opens the pool to tools. Returns the job as the tool that has started this command wants it.
   */
  private JobSpec admit(PoolTools opened, boolean listening, JobSpec spec) throws JobException {
    tools = opened;
    try {
      if (listening) {
        opened.listen();
      }
      return opened.awaitParent(
          spec,
          cause -> {
            var _ = job.thenAccept(running -> running.cancel(cause, Signal.TERM));
          });
    } catch (JobException e) {

      backend.close();
      throw e;
    }
  }

  private int supervise(JobSpec spec, Consumer<JobResult> epilogue) {
    held = spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT);
    int status;
    try (backend) {
      termination.install();
      FORWARDED.forEach(signal -> Signals.handle(signal, () -> job.join().signal(signal)));
      CommandSignals.handleSuspend(signal -> job.join().signal(signal), this::suspend);
      job.complete(backend.submit(spec.streams(console.streams(spec)), this));
      status = report(job.join().await());
      if (tools != null) {
        tools.close(status == 0 ? DAEMONS_GRACE : FAREWELL);
      }
    }
    termination.jobsEnded();
    epilogue.accept(job.join().await());
    termination.reraise();
    return status;
  }

  private void interrupted(Failure cause, Signal signal) {
    job.join().cancel(cause, signal);
    JobResult result = outcome;
    if (result != null) {
      impatience.complete(result);
    }
  }

  private void suspend(Runnable stop) {
    backend.suspend(
        () -> {
          terminal.ifPresent(Terminal::reclaim);
          stop.run();
        });
  }

  private int report(JobResult result) {
    outcome = result;
    if (stdinReader != null) {
      stdinReader.stop();
    }
    terminal.ifPresent(Terminal::reclaim);
    if (termination.received()
        || result.outputAbandoned()
        || result.failure().orElse(null) instanceof Failure.TimedOut) {
      impatience.completeOnTimeout(result, FAREWELL.toMillis(), TimeUnit.MILLISECONDS);
    }
    return console.finish(result, text -> text).applyToEither(impatience, JobResult::status).join();
  }
}
