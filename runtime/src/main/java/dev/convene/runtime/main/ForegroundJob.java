package dev.convene.runtime.main;

import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.client.control.ToolAccess;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.core.head.Tolerance;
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
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.StdinFile;
import dev.convene.runtime.os.StdinReader;
import dev.convene.runtime.os.Terminal;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job as if this process were the job: with its standard streams, its signals, its
 * terminal and its exit status. It takes all of those over, so only the command may use it.
 *
 * <p>Order: open or connect to the pool, install the signal handlers, submit the job, and wait for
 * its result. Then stop reading stdin, take the terminal back, write the rest of the output and the
 * reason for any failure, and close the pool. Last, run the epilogue and, if a signal ended the
 * job, die of that signal.
 *
 * <p>Invariants: a signal that arrives before the job is submitted waits for it, and is not lost.
 * When {@code run} returns, no rank is left.
 *
 * <p>Caveats: three kinds of thread call this class. The pool's thread calls the observer's methods
 * and the terminal's events, the signals' threads call {@link #cancel}, and the main thread does
 * the rest. After a signal or a time-out, output that nobody reads is abandoned.
 */
public final class ForegroundJob implements ForwardingObserver, Terminal.Events {
  /** How long the last messages may take, to a tool or to stderr. Their reader may have stalled. */
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(1);

  /** How long a debugger's daemons may take to finish after the job has succeeded. */
  private static final Duration DAEMONS_GRACE = Duration.ofSeconds(5);

  private final PoolBackend backend;
  private final CompletableFuture<Job> job = new CompletableFuture<>();
  private final CommandSignals signals = new CommandSignals(this::cancel);
  private final StandardStreams streams;
  private final Console console;
  private final JobObserver shown;
  private CompletableFuture<String> poolName = new CompletableFuture<>();
  private boolean held;
  private boolean readsPipe;
  private Optional<EventLog> log = Optional.empty();
  private Optional<RendezvousHead> rendezvous = Optional.empty();

  private @Nullable PoolTools tools;
  private Optional<Terminal> terminal = Optional.empty();
  private volatile @Nullable StdinReader stdinReader;
  private Optional<StdinFile> stdinFile = Optional.empty();

  private ForegroundJob(
      PoolBackend backend, StandardStreams streams, OutputStyle style, JobSpec spec) {
    this.backend = backend;
    this.streams = streams;
    console =
        new Console(
            streams,
            style,
            spec.patience(),
            Optional.empty(),
            failure -> job.join().cancel(failure, Signal.TERM));
    shown = console.observer();
  }

  /**
   * Runs the job in a pool of its own. Returns its status, unless this process must die of a
   * signal.
   */
  public static int run(
      JobSpec spec,
      OutputStyle style,
      Cluster cluster,
      Optional<RendezvousHead> rendezvous,
      Caller caller,
      ToolAccess toolAccess,
      Optional<EventLog> log,
      List<Signal> forwarded,
      Consumer<JobResult> epilogue)
      throws JobException {
    StandardStreams streams = new StandardStreams();
    boolean quiet = style.verbosity() == OutputStyle.Verbosity.QUIET;
    Consumer<String> notices = text -> streams.say(quiet ? List.of() : List.of(text), () -> {});
    Restarts restarts = Supervision.of(spec).restarts();
    // A restart needs the hosts that were under a lost one.
    Tolerance tolerance =
        rendezvous.isPresent()
            ? Tolerance.LOSSES_AND_RETURNS
            : restarts.max() > 0 ? Tolerance.LOSSES : Tolerance.NONE;
    LocalPool pool =
        LocalPool.open(
            cluster,
            false,
            tolerance.withSpares(restarts.spares()),
            caller.environment(),
            caller.directory(),
            notices,
            log,
            rendezvous);
    pool.linux().loop().soon(() -> pool.linux().passOn(caller.descriptors()));
    ForegroundJob foreground = new ForegroundJob(pool, streams, style, spec);
    foreground.log = log;
    foreground.rendezvous = rendezvous;
    JobSpec adjusted = spec;
    if (toolAccess != ToolAccess.NONE || caller.environment().containsKey(ParentTool.URI)) {
      var tools = new PoolTools(pool, caller.environment(), caller.directory(), notices);
      adjusted = foreground.openToTools(tools, toolAccess, spec);
    }
    foreground.poolName = pool.listenUnnamed(PoolKind.JOB, () -> {});
    foreground.terminal = pool.linux().terminal(foreground);
    pool.linux().loop().soon(() -> foreground.terminal.ifPresent(Terminal::watch));
    return foreground.runJob(adjusted, forwarded, epilogue);
  }

  /** The same in a lasting pool. */
  public static int run(
      JobSpec spec,
      OutputStyle style,
      String pool,
      List<Signal> forwarded,
      Consumer<JobResult> epilogue)
      throws JobException {
    var foreground =
        new ForegroundJob(RunningPools.connect(pool), new StandardStreams(), style, spec);
    foreground.poolName.complete(pool);
    return foreground.runJob(spec, forwarded, epilogue);
  }

  @Override
  public JobObserver next() {
    return shown;
  }

  @Override
  public void accepted(int id) {
    if (tools != null) {
      tools.accepted(id);
    }
    if (held) {
      PoolKind kind = backend instanceof RemotePool ? PoolKind.LASTING : PoolKind.JOB;
      Threads.unawaited(
          poolName.thenAccept(
              pool ->
                  answer(
                      "the ranks are held until 'convene release " + kind.jobId(pool, id) + "'")));
    }
  }

  @Override
  public void input(Intake intake) {
    stdinReader = StdinReader.start(intake);
  }

  /** The next attempt's ranks get a file from where the first began to read it. */
  @Override
  public void restarting(JobResult failed, Runnable proceed) {
    terminal.ifPresent(Terminal::reclaim);
    StdinReader reader = stdinReader;
    Runnable rewind =
        () -> {
          stdinFile.ifPresent(StdinFile::rewind);
          proceed.run();
        };
    shown.restarting(failed, reader == null ? rewind : () -> reader.stop(rewind));
    if (readsPipe) {
      readsPipe = false;
      notice(
          "stdin is a pipe, so a restart does not get what was read already; a file is read again");
    }
  }

  @Override
  public void exited(int rank, Exit exit) {
    shown.exited(rank, exit);
    if (terminal.isPresent() && terminal.get().isLentTo(rank)) {
      terminal.get().reclaim();
      if (exit.signal() == Signal.INT.number() && !signals.received()) {
        // Ctrl-C reached that rank alone. It was meant for the job, and for the script around it.
        signals.receive(Signal.INT);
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

  /** Opens the pool to PMIx tools. Returns the job with the changes that a parent tool asks for. */
  private JobSpec openToTools(PoolTools opened, ToolAccess access, JobSpec spec)
      throws JobException {
    tools = opened;
    try {
      if (access != ToolAccess.NONE) {
        opened.listen(access);
      }
      return opened.awaitParent(
          spec,
          cause -> {
            Threads.unawaited(job.thenAccept(running -> running.cancel(cause, Signal.TERM)));
          });
    } catch (JobException e) {
      backend.close();
      throw e;
    }
  }

  private int runJob(JobSpec spec, List<Signal> forwarded, Consumer<JobResult> epilogue) {
    held = spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT);
    if (Supervision.of(spec).restarts().max() > 0) {
      noteStdin(spec);
    }
    int status;
    try (backend) {
      signals.install();
      // A shell's fg sends SIGCONT, which must not release held ranks.
      CommandSignals.forward(
          held ? forwarded.stream().filter(signal -> signal != Signal.CONT).toList() : forwarded,
          signal -> job.join().signal(signal));
      CommandSignals.handleSuspend(signal -> job.join().signal(signal), this::suspend);
      CommandSignals.forwardFromSlurm(backend);
      job.complete(backend.submit(spec.streams(console.streams(spec)), this));
      status = report(job.join().await());
      if (rendezvous.isPresent()) {
        rendezvous
            .get()
            .end(
                status,
                "the job has ended with status "
                    + status
                    + "; its output is on "
                    + Invocation.hostName());
      }
      if (tools != null) {
        tools.close(status == 0 ? DAEMONS_GRACE : FLUSH_TIMEOUT);
      }
    }
    signals.jobsEnded();
    log.flatMap(EventLog::loss).ifPresent(loss -> sayLast(List.of(loss)));
    epilogue.accept(job.join().await());
    signals.first().ifPresent(signal -> explain(signal, status));
    signals.reraise();
    return status;
  }

  private void noteStdin(JobSpec spec) {
    stdinFile = StdinFile.find();
    readsPipe = spec.streams().stdin().rank() != Stdin.NONE.rank() && Invocation.readsPipe();
  }

  /** This process is about to die of a signal. If the job ended for another cause, it says so. */
  private void explain(Signal signal, int status) {
    int own = new Failure.Cancelled(signal).status();
    if (status != own) {
      sayLast(List.of(signal + " came while the job was ending, so the status is " + own));
    }
  }

  private void sayLast(List<String> lines) {
    streams
        .say(lines)
        .completeOnTimeout(false, FLUSH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private void cancel(Failure cause, Signal signal) {
    log.ifPresent(open -> open.gotSignal(signal));
    console.stopWaiting();
    job.join().cancel(cause, signal);
  }

  private void suspend(Runnable stop) {
    backend.suspend(
        () -> {
          terminal.ifPresent(Terminal::reclaim);
          stop.run();
        });
  }

  private int report(JobResult result) {
    if (stdinReader != null) {
      stdinReader.stop();
    }
    terminal.ifPresent(Terminal::reclaim);
    return signals.await(console.finish(result, text -> text), result).status();
  }
}
