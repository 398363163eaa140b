package dev.convene.trace.replay;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.log.CallCategory;
import org.jspecify.annotations.Nullable;

/**
 * Lays a call's wait at the door of the rank that caused it. A rank that is late because it waited
 * itself passes that much on, so that the blame for a wave of delays ends where the wave began.
 */
final class WaitAttribution {
  /** A send that is over sooner than this has waited for nobody. */
  private static final long MIN_SEND_WAIT = 20_000;

  private WaitAttribution() {}

  /** A send has waited if its receiver came back from work, or from a wait, in the midst of it. */
  static void lateReceiver(ThreadReplay thread, RankState receiver) {
    long end = thread.endTime();
    if (end - thread.call.start > MIN_SEND_WAIT) {
      thread.waitedFor(receiver.computing.endWithin(thread.call.start, end), receiver);
      thread.waitedFor(receiver.waits.endWithin(thread.call.start, end), receiver);
    }
  }

  /** Settles a call that has ended. {@code players} are by rank. */
  static void attribute(ThreadReplay thread, @Nullable RankState[] ranks) {
    TimedCall call = thread.call;
    RankState late = thread.lateRank;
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
    // What the late rank waited before this call began made it late too, unless this one waited
    // alike.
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
        if (rank < 0) {
          call.waited -= indirect;
        } else {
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

  private static long share(long amount, long part, long whole) {
    return part >= whole ? amount : (long) (amount * ((double) part / whole));
  }
}
