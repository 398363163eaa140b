package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.BitSet;

/** Starts a job's waits, and speaks up about those that last. */
record Waits(Clock clock, Duration stallAfter, JobReporter reporter) {
  /** {@code reason} goes on from "it waits". */
  Wait start(Session session, String reason) {
    return new Wait(session, clock, reason);
  }

  Clock.Timer afterStall(Runnable work) {
    return clock.after(stallAfter, work);
  }

  String stallTime() {
    return Times.format(stallAfter);
  }

  /** Says that these ranks wait, where {@code what} goes on from "rank 0 has waited 30 s". */
  void report(BitSet waiting, String what) {
    reporter.notice(
        RankSet.of(waiting).subject("has", "have")
            + " waited "
            + stallTime()
            + " "
            + what
            + "; the job goes on");
  }
}
