package dev.convene.runtime.main;

import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.SlurmVariables;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Handles the signals that end or suspend the {@code convene} command. Only the command may use it:
 * a library must leave signals to the program that embeds it.
 */
public final class CommandSignals {
  /** These go to the ranks and end the job. */
  public static final List<Signal> TERMINATING = List.of(Signal.INT, Signal.TERM, Signal.HUP);

  /** The signals that Open MPI's mpirun forwards, other than SIGTSTP and the terminating ones. */
  public static final List<Signal> FORWARDED =
      List.of(
          Signal.USR1,
          Signal.USR2,
          Signal.ALRM,
          Signal.ABRT,
          Signal.TRAP,
          Signal.URG,
          Signal.XCPU,
          Signal.XFSZ,
          Signal.VTALRM,
          Signal.PROF,
          Signal.PWR,
          Signal.SYS,
          Signal.CONT);

  /** Whether the next SIGCONT ends a Ctrl-Z, after which the ranks get theirs anyway. */
  private static final AtomicBoolean SUSPENDED = new AtomicBoolean();

  /** How long the last output may take after a signal. Its reader may have stalled. */
  private static final long LAST_WRITE_MILLIS = 1000;

  private final BiConsumer<Failure, Signal> cancel;
  private final CompletableFuture<Signal> first = new CompletableFuture<>();
  private volatile boolean jobsEnded;

  /**
   * {@code cancel} runs on any thread for each terminating signal. It is given the jobs' failure,
   * and the signal to send to them.
   */
  public CommandSignals(BiConsumer<Failure, Signal> cancel) {
    this.cancel = cancel;
  }

  /**
   * From now on, Ctrl-Z stops the ranks and then this process, and they continue together. The
   * terminal signals this process alone, since each rank has its own process group.
   *
   * @param ranks sends a signal to the ranks
   * @param pool runs the work that stops this process, once that signal has been sent
   */
  public static void handleSuspend(Consumer<Signal> ranks, Consumer<Runnable> pool) {
    Runnable stop =
        () -> {
          SUSPENDED.set(true);
          Signals.raiseDefault(Signal.TSTP);
          handleSuspend(ranks, pool);
          ranks.accept(Signal.CONT);
        };
    Signals.handle(
        Signal.TSTP,
        () -> {
          ranks.accept(Signal.STOP);
          pool.accept(stop);
        });
  }

  /** From now on, these signals go to the ranks. Call it after {@link #install}. */
  public static void forward(List<Signal> signals, Consumer<Signal> ranks) {
    if (!signals.contains(Signal.USR2)) {
      // The JVM has a handler of its own for it.
      Signals.reset(Signal.USR2);
    }
    for (Signal signal : signals) {
      Signals.handle(
          signal,
          () -> {
            if (signal != Signal.CONT || !SUSPENDED.getAndSet(false)) {
              ranks.accept(signal);
            }
          });
    }
  }

  /** From now on, Slurm's signals go to the pool's ranks. Call it after all other handlers. */
  public static void forwardFromSlurm(PoolBackend pool) {
    String slurmJob = System.getenv(SlurmVariables.JOB_ID);
    if (pool instanceof LocalPool own) {
      own.passOnSlurmSignals();
    } else if (slurmJob != null) {
      new SlurmSignalFilter(signal -> pool.slurmSignal(slurmJob, signal), true).install();
    }
  }

  /** Installs the handlers of the terminating signals. */
  public void install() {
    TERMINATING.forEach(signal -> Signals.handle(signal, () -> receive(signal)));
    // Convene writes to the terminal, and lends it to a rank, from the background too.
    Signals.ignore(Signal.TTOU);
    Signals.ignore(Signal.TTIN);
    // The JVM would dump its threads into the job's stdout. The ranks die with this process.
    Signals.reset(Signal.QUIT);
    // If the caller ignored SIGCHLD, Linux would discard the ranks' exit statuses.
    Signals.reset(Signal.CHLD);
  }

  /** No job is left to cancel, so from now on a terminating signal kills the command at once. */
  public void jobsEnded() {
    jobsEnded = true;
  }

  /** Waits for the last output, but gives {@code otherwise} soon after a signal, early or late. */
  public <T> T await(CompletableFuture<T> written, T otherwise) {
    Threads.unawaited(
        first.thenRun(
            () -> written.completeOnTimeout(otherwise, LAST_WRITE_MILLIS, TimeUnit.MILLISECONDS)));
    return written.join();
  }

  Optional<Signal> first() {
    return Optional.ofNullable(first.getNow(null));
  }

  public boolean received() {
    return first.isDone();
  }

  /**
   * Kills this process with the first signal that it received, if any. After a plain exit, a loop
   * in the user's shell would go on to its next job.
   */
  public void reraise() {
    if (first.isDone()) {
      Signals.raiseDefault(first.join());
    }
  }

  synchronized void receive(Signal signal) {
    if (jobsEnded) {
      Signals.raiseDefault(signal);
    }
    // A second Ctrl-C skips the grace period. Other signals often come twice by accident.
    boolean secondInterrupt = signal == Signal.INT && first.getNow(null) == Signal.INT;
    first.complete(signal);
    cancel.accept(new Failure.Cancelled(signal), secondInterrupt ? Signal.KILL : signal);
  }
}
