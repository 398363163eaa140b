package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.BitSet;

/**
 * What a family knows of a member that a rank has spawned: whether its end was asked for, and
 * whether its parent is to hear of it. An end is asked for by the spawn's time limit, or by job
 * control from another job if a rank dies of that signal. It is then no failure of the family.
 */
final class SpawnedJob {
  private final SpawnOptions options;
  private final boolean keepsGoing;

  /** The ranks that were sent SIGKILL, without those that have ended in another way. */
  private final BitSet killed = new BitSet();

  private final BitSet terminated = new BitSet();
  private final BitSet exited = new BitSet();
  private Clock.Timer deadline = Clock.Timer.NONE;
  private boolean timedOut;

  SpawnedJob(SpawnOptions options, boolean keepsGoing) {
    this.options = options;
    this.keepsGoing = keepsGoing;
  }

  /** Starts the time limit, if the spawn has set one. */
  void startClock(RunningJob run, Clock clock, JobObserver observer) {
    Duration limit = options.timeout().orElse(null);
    if (limit != null) {
      deadline = clock.after(limit, () -> timeOut(run, new Failure.TimedOut(limit), observer));
    }
  }

  void stopClock() {
    deadline.cancel();
  }

  /** Another job of the family has sent these ranks a signal. */
  void signalled(Signal signal, RankSet ranks) {
    if (signal == Signal.KILL || signal == Signal.TERM) {
      ranks.stream()
          .filter(rank -> !exited.get(rank))
          .forEach((signal == Signal.KILL ? killed : terminated)::set);
    }
  }

  void exited(Exit exit, RankSet ranks) {
    ranks.addTo(exited);
    if (!isBy(Signal.KILL, exit)) {
      ranks.stream().forEach(killed::clear);
    }
  }

  boolean wasAskedFor(Failure failure) {
    if (!(failure instanceof Failure.OfRank)) {
      return timedOut && failure instanceof Failure.TimedOut;
    } else if (!keepsGoing && !killed.isEmpty()) {
      // SIGKILL ends the whole job, and a peer's crash can be seen before the death that caused it.
      return true;
    }
    return failure instanceof Failure.Exited death
        && ((killed.get(death.rank()) && isBy(Signal.KILL, death.exit()))
            || (terminated.get(death.rank()) && isBy(Signal.TERM, death.exit())));
  }

  /**
   * Whether the failure may only follow from a signal's death that is not reported yet. The job's
   * earliest failure, which is known at its end, then decides.
   */
  boolean isJudgedAtEnd(Failure failure) {
    return failure instanceof Failure.OfRank
        && !keepsGoing
        && !(killed.isEmpty() && terminated.isEmpty());
  }

  /** A shell or a JVM reports its death by a signal as an exit code of 128 plus the number. */
  private static boolean isBy(Signal signal, Exit exit) {
    return exit.status() == 128 + signal.number();
  }

  boolean wasKilled(Failure failure) {
    return failure instanceof Failure.OfRank && wasAskedFor(failure);
  }

  boolean tellsParent(boolean failed) {
    return options.endEvent() == SpawnOptions.EndEvent.ALWAYS
        || (failed && options.endEvent() == SpawnOptions.EndEvent.AT_FAILURE);
  }

  private void timeOut(RunningJob run, Failure cause, JobObserver observer) {
    if (run.isRunning() && !run.family().isEnding()) {
      timedOut = true;
      observer.notice(cause.message() + ", as its spawn has set; its parent goes on");
      run.end(cause, Signal.TERM, false);
    }
  }
}
