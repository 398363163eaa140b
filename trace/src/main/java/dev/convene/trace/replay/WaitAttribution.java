package dev.convene.trace.replay;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.log.CallCategory;
import org.jspecify.annotations.Nullable;

/**
 * Attributes the waiting time of a call to its root cause.
 *
 * <p>A wait is direct if the late rank was computing. It is indirect as far as the late rank had
 * itself waited for a third rank; that part is charged to the root cause of the earlier wait. So in
 * a pipeline, the slow stage is charged, and not the stages that pass its delay on.
 *
 * <p>A wait for a rank that was still in MPI_Init counts as waiting, but is charged to no rank: the
 * program does not decide which rank MPI releases last.
 */
final class WaitAttribution {
  /** A send that takes fewer nanoseconds than this is taken not to have waited. */
  private static final long MIN_SEND_WAIT = 20_000;

  private WaitAttribution() {}

  /**
   * Detects a late receiver: one that stopped computing, or ended a wait of its own, during the
   * send.
   */
  static void lateReceiver(ThreadReplay thread, RankReplay receiver) {
    long end = thread.endTime();
    if (end - thread.call.start > MIN_SEND_WAIT) {
      thread.waitedFor(receiver.computing.endWithin(thread.call.start, end), receiver);
      thread.waitedFor(receiver.waits.endWithin(thread.call.start, end), receiver);
    }
  }

  /**
   * Computes the waiting time of a call that has ended, and charges it to the ranks that caused it.
   */
  static void attribute(ThreadReplay thread, @Nullable RankReplay[] ranks) {
    TimedCall call = thread.call;
    if (call.open && call.name.text().equals("MPI_Finalize")) {
      // The rank was left waiting for the others to finalize, so this is not MPI's set-up time.
      thread.state.profile.waitedInFinalize += call.busy();
    }
    RankReplay late = thread.lateRank;
    long from = thread.pollTime > 0 ? thread.pollingSince : call.start;
    long until = Math.min(thread.waitEnd, call.end);
    if (late == null || until <= from) {
      return;
    }
    long waited =
        Math.max(0, until - call.start) + share(thread.pollTime, until - from, call.start - from);
    long direct = waited;
    long largestIndirect = 0;
    int rootCause = late.rank;
    call.waited = waited;
    // The late rank's waits since the last synchronization also made it late, but only as far as
    // they exceed this rank's own waits in that time.
    long synchronizedAt = thread.state.lastSynchronization(waited);
    long earlier =
        late.waits.overlap(synchronizedAt, from) - thread.state.waits.overlap(synchronizedAt, from);
    for (int i = 0; i < RecentIntervals.KEPT; i++) {
      int rank = late.waits.rank(i);
      long before =
          rank < 0 ? 0 : Math.clamp(earlier, 0, late.waits.overlap(i, synchronizedAt, from));
      long during = share(waited, late.waits.overlap(i, from, until), until - from);
      long indirect = Math.min(direct, before + during);
      earlier -= before;
      if (indirect > 0 && rank != thread.state.rank) {
        direct -= indirect;
        if (rank >= 0) {
          requireNonNull(ranks[rank]).profile.caused(call.name, indirect);
        }
        rootCause = indirect > largestIndirect ? rank : rootCause;
        largestIndirect = Math.max(largestIndirect, indirect);
      }
    }
    late.profile.caused(call.name, direct);
    rootCause = direct >= largestIndirect ? late.rank : rootCause;
    thread.state.waits.add(from, until, rootCause);
    call.waitedFor = rootCause < 0 ? late.rank : rootCause;
    thread.state.profile.waited += call.waited;
    if (call.name.category() == CallCategory.LIFECYCLE) {
      thread.state.profile.waitedInFinalize += call.waited;
    }
  }

  /** {@code amount} scaled by {@code part / whole}, and at most {@code amount}. */
  private static long share(long amount, long part, long whole) {
    return part >= whole ? amount : (long) (amount * ((double) part / whole));
  }
}
