package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import java.util.ArrayList;
import java.util.List;

/** Where a rank stands at the replay's present moment. */
final class RankState {
  /** What is added to all of a host's times, on top of the offset that the launcher measured. */
  static final class HostClock {
    long shift;
  }

  final int rank;
  final RankProfile profile;
  final HostClock clock;

  /** Outside MPI. */
  final RecentIntervals computing = new RecentIntervals();

  /** In MPI, held up by the stretch's rank, or by MPI's own start if that is -1. */
  final RecentIntervals waits = new RecentIntervals();

  /** Its threads that wait for a send which the replay has not reached. */
  final List<ThreadReplay> blocked = new ArrayList<>();

  /** Its threads that have calls to come. */
  int liveThreads;

  private int threadsInMpi;
  private long since;
  private long leftCollective;

  RankState(RankProfile profile, HostClock clock) {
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
   * When it was last in step with those that it now waits for so long: at a collective, or at the
   * end of a wait of about that length.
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
      waits.add(Math.min(0, call.start), call.end, -1);
      since = call.end;
    } else if (--threadsInMpi == 0) {
      profile.inCalls += Math.max(0, call.end - since - call.idle);
      since = call.end;
    }
  }
}
