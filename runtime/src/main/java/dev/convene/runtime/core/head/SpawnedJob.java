package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.BitSet;

/**
 * What a family knows of a member that a rank has spawned: whether its end was asked for, and
 * whether its parent is to hear of it. An end is asked for by the spawn's time limit, or by job
 * control from another job. It is then no failure of the family.
 */
final class SpawnedJob {
  private final SpawnOptions options;
  private final BitSet killed = new BitSet();
  private Clock.Timer deadline = Clock.Timer.NONE;
  private boolean timedOut;

  SpawnedJob(SpawnOptions options) {
    this.options = options;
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
  void signalled(RunningJob run, Signal signal, RankSet ranks) {
    if (signal == Signal.KILL && !run.launch().spec().has(Feature.KEEP_GOING)) {
      // The whole job will end, and a peer's crash can reach the Head before the death does.
      killed.set(0, run.launch().placement().size());
    } else if (signal == Signal.KILL || signal == Signal.TERM) {
      ranks.addTo(killed);
    }
  }

  boolean wasAskedFor(Failure failure) {
    return failure instanceof Failure.OfRank ofRank
        ? killed.get(ofRank.rank())
        : timedOut && failure instanceof Failure.TimedOut;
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
