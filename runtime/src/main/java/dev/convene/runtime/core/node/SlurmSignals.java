package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives each rank of this host each of Slurm's signals once, as if the rank were Slurm's task.
 *
 * <p>Slurm's task is the Node. With proctrack/cgroup Slurm signals only its tasks, and with
 * proctrack/linuxproc or SignalChildrenProcesses every process under them too. A signal takes these
 * steps:
 *
 * <ol>
 *   <li>If it is one of {@link #ENDING}, the Head and the local jobs are told at once, so that they
 *       send no signal of their own.
 *   <li>The {@link SignalWitness} tells whether the ranks have got it. If not, each rank's own
 *       process gets it now.
 *   <li>A signal to the root may be for the batch script alone, as with {@code scancel --batch}. So
 *       the root relays it down the tree a little later. A Node that has had the same signal from
 *       Slurm drops it.
 * </ol>
 *
 * <p>Caveats: signals have no identity, so two that come close together are taken for one. After an
 * ending signal, a rank that starts on this host gets that signal at once.
 */
public final class SlurmSignals {
  /** The signals that tell a job to end. */
  public static final List<Signal> ENDING = List.of(Signal.TERM, Signal.INT, Signal.HUP);

  /** All that can be caught, except those that the JVM or Convene needs for itself. */
  public static final List<Signal> PASSED_ON =
      List.of(
          Signal.HUP,
          Signal.INT,
          Signal.QUIT,
          Signal.ABRT,
          Signal.USR1,
          Signal.USR2,
          Signal.ALRM,
          Signal.TERM,
          Signal.CONT,
          Signal.TSTP,
          Signal.URG,
          Signal.XCPU,
          Signal.VTALRM,
          Signal.PROF,
          Signal.WINCH,
          Signal.IO,
          Signal.PWR);

  /** How much later than the Node the witness may get a signal. */
  private static final Duration WITNESS_DELAY = Duration.ofMillis(100);

  /** How much later than the root another Node may get a signal. */
  private static final Duration SKEW = Duration.ofSeconds(1);

  private final Node node;
  private final Clock clock;
  private final SignalWitness witness = new SignalWitness();

  /** When each signal last came, in microseconds. */
  private final Map<Signal, Long> times = new EnumMap<>(Signal.class);

  private @Nullable Signal ending;
  private long reportedAt = Long.MIN_VALUE;

  SlurmSignals(Node node) {
    this.node = node;
    clock = node.platform.clock();
  }

  /** Prepares a Node that will have ranks. */
  public void startWitness() {
    witness.start(node.platform, PASSED_ON);
  }

  void close() {
    witness.close();
  }

  /** Slurm has sent the signal to this process. */
  public void received(Signal signal) {
    // At the time limit, Slurm sends SIGTERM twice.
    boolean repeated = ENDING.contains(signal) && cameWithin(signal, SKEW);
    times.put(signal, clock.micros());
    note(signal);
    clock.after(
        WITNESS_DELAY, () -> witness.hasSeen(signal, seen -> deliver(signal, seen, repeated)));
    // Slurm suspends and resumes all steps together.
    if (node.config.number() == Tree.ROOT && signal != Signal.TSTP && signal != Signal.CONT) {
      clock.after(SKEW, () -> relay(signal));
    }
  }

  /** Slurm has sent the signal to a command that uses this pool, and perhaps to others too. */
  public void receivedByCaller(Signal signal) {
    if (!cameWithin(signal, SKEW)) {
      received(signal);
    }
  }

  /** The root has had the signal from Slurm. */
  void relayed(Signal signal) {
    relay(signal);
    if (!cameWithin(signal, SKEW.plus(SKEW))) {
      if (ENDING.contains(signal)) {
        times.put(signal, clock.micros());
      }
      note(signal);
      deliver(signal, false, false);
    }
  }

  /**
   * Tells the parent of an ending signal at or under this Node, unless it has just heard of one.
   */
  void report(Message.EndedBySlurm message) {
    if (reportedAt < clock.micros() - SKEW.toNanos() / 1000) {
      reportedAt = clock.micros();
      node.parent.accept(message);
    }
  }

  /** A job's ranks are about to start here. */
  void opened(LocalJob job) {
    if (ending != null) {
      job.endedBySlurm(ending);
      job.signalFromSlurm(ending, false);
    }
  }

  /**
   * Runs {@code stop} unless Slurm ends the ranks. When Slurm ends a job it kills the Head soon, so
   * a Node may lose its parent just before it gets its own signal.
   */
  void unlessEnding(Runnable stop) {
    clock.after(
        SKEW,
        () -> {
          if (ending == null) {
            stop.run();
          }
        });
  }

  private boolean cameWithin(Signal signal, Duration time) {
    Long last = times.get(signal);
    return last != null && clock.micros() - last < time.toNanos() / 1000;
  }

  private void note(Signal signal) {
    node.localJobs().forEach(job -> job.reportSlurmSignal(signal));
    if (ENDING.contains(signal)) {
      ending = signal;
      report(new Message.EndedBySlurm(signal));
      node.localJobs().forEach(job -> job.endedBySlurm(signal));
    }
  }

  private void deliver(Signal signal, boolean seen, boolean repeated) {
    if (!repeated) {
      node.localJobs().forEach(job -> job.signalFromSlurm(signal, seen));
    }
  }

  private void relay(Signal signal) {
    node.toChildren(new Message.RelayedSignal(signal));
  }
}
