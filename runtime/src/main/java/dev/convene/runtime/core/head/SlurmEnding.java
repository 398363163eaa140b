package dev.convene.runtime.core.head;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * Whether Slurm has told the pool's ranks to end, and what follows from that at the Head.
 *
 * <p>After Slurm's signal, ranks exit, the reader of the output dies and Nodes are killed. None of
 * that may cut short a rank that still saves its state, so it stops no job. An abort, a time-out
 * and a later cancel by the user still do.
 */
final class SlurmEnding {
  /** A rank's death can reach the Head before the report of the signal that has caused it. */
  private static final Duration REPORT_DELAY = Duration.ofMillis(200);

  /** A cancel that comes this soon after a signal is Convene's or a script's own copy of it. */
  private static final long COPY_MICROS = 3_000_000;

  private final Clock clock;
  private final boolean underSlurm;
  private Optional<Failure.Cancelled> cause = Optional.empty();
  private long lastSignal;

  SlurmEnding(Clock clock, boolean underSlurm) {
    this.clock = clock;
    this.underSlurm = underSlurm;
  }

  /** Returns false if Slurm had sent a signal before. */
  boolean begin(Signal signal) {
    lastSignal = clock.micros();
    boolean first = cause.isEmpty();
    cause = first ? Optional.of(new Failure.Cancelled(signal)) : cause;
    return first;
  }

  /** The signal with which Slurm has told the ranks to end, if it has. */
  Optional<Failure.Cancelled> cause() {
    return cause;
  }

  /** How much longer the report of a signal may take, if a failure at this time was its effect. */
  Duration reportDelay(long failedAt) {
    Duration left = REPORT_DELAY.minus(Math.max(0, clock.micros() - failedAt), ChronoUnit.MICROS);
    return underSlurm && left.isPositive() ? left : Duration.ZERO;
  }

  /** A host is not lost if Slurm has killed its Node. */
  Failure explain(Failure failure) {
    return failure instanceof Failure.HostLost && cause.isPresent() ? cause.get() : failure;
  }

  /** Whether the other ranks are left to Slurm after this failure. */
  boolean covers(Failure failure) {
    if (cause.isEmpty() || cause.get().signal() == Signal.KILL) {
      return false;
    }
    return failure instanceof Failure.Cancelled(Signal signal)
        ? signal == Signal.PIPE || clock.micros() - lastSignal < COPY_MICROS
        : !(failure instanceof Failure.Aborted
            || failure instanceof Failure.TimedOut
            || failure instanceof Failure.Unable);
  }

  /** Runs {@code send}, which stops a job with this signal, unless that is left to Slurm. */
  void stop(Failure failure, Signal signal, Runnable send) {
    if (!underSlurm || signal == Signal.KILL) {
      send.run();
      return;
    }
    clock.after(
        REPORT_DELAY,
        () -> {
          if (!covers(failure)) {
            send.run();
          }
        });
  }
}
