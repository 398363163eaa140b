package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import java.util.ArrayList;
import java.util.List;

/** A rank's state at the current time of the replay, shared by its threads. */
final class RankReplay {
  /** The correction of a host's clock, on top of the offset that the launcher measured. */
  static final class HostClock {
    long shift;
  }

  final int rank;
  final RankProfile profile;
  final HostClock clock;

  /** Its recent intervals outside MPI. */
  final RecentIntervals computing = new RecentIntervals();

  /** Its recent waits, each with the rank that was its root cause, or -1 for MPI_Init. */
  final RecentIntervals waits = new RecentIntervals();

  /** Its threads whose receive needs a send that the replay has not reached. */
  final List<ThreadReplay> blocked = new ArrayList<>();

  /** The number of its threads that have calls left. */
  int liveThreads;

  private int threadsInMpi;
  private long since;
  private long leftCollective;

  RankReplay(RankProfile profile, HostClock clock) {
    this.rank = profile.rank().number();
    this.profile = profile;
    this.clock = clock;
  }

  void enter(TimedCall call) {
    if (call.name.category() != CallCategory.LIFECYCLE && threadsInMpi++ == 0) {
      computing.add(since, call.start, rank);
      since = call.start;
    }
  }

  /**
   * When it last synchronized with other ranks: at the end of a collective, or of a wait at least a
   * quarter as long as {@code wait}.
   */
  long lastSynchronization(long wait) {
    return Math.max(leftCollective, waits.lastEnd(wait / 4));
  }

  void leave(TimedCall call) {
    CallCategory category = call.name.category();
    if (category == CallCategory.COLLECTIVE
        || category == CallCategory.COMMUNICATOR
        || category == CallCategory.LIFECYCLE) {
      leftCollective = call.end;
    }
    if (category == CallCategory.LIFECYCLE) {
      // Only the rank's first call initializes MPI. MPI_Finalize excuses no earlier delay.
      if (since == 0) {
        waits.add(Math.min(0, call.start), call.end, -1);
      }
      since = call.end;
    } else if (--threadsInMpi == 0) {
      profile.inCalls += Math.max(0, call.end - since - call.idle);
      since = call.end;
    }
  }
}
