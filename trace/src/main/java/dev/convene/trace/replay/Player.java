package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import java.util.ArrayList;
import java.util.List;

/** Where a rank stands at the replay's present moment. */
final class Player {
  /** What is added to all of a host's times, on top of the offset that the launcher measured. */
  static final class HostClock {
    long shift;
  }

  final int rank;
  final Account account;
  final HostClock clock;

  /** Outside MPI. */
  final Stretches work = new Stretches();

  /** In MPI, held up by the stretch's rank, or by MPI's own start if that is -1. */
  final Stretches delays = new Stretches();

  /** Its threads that wait for a send which the replay has not reached. */
  final List<Lane> parked = new ArrayList<>();

  /** Its threads that have calls to come. */
  int lanes;

  private int inside;
  private long since;
  private long leftCollective;

  Player(Account account, HostClock clock) {
    this.rank = account.rank().number();
    this.account = account;
    this.clock = clock;
  }

  void enter(Call call) {
    if (call.name.category() != CallCategory.LIFECYCLE && inside++ == 0) {
      work.add(since, call.start, rank);
      since = call.start;
    }
  }

  /**
   * When it was last in step with those that it now waits for so long: at a collective, or at the
   * end of a wait of about that length.
   */
  long inStepSince(long wait) {
    return Math.max(leftCollective, delays.lastEnd(wait / 4));
  }

  void leave(Call call) {
    CallCategory category = call.name.category();
    if (category == CallCategory.COLLECTIVE
        || category == CallCategory.COMMUNICATOR
        || category == CallCategory.LIFECYCLE) {
      leftCollective = call.end;
    }
    if (category == CallCategory.LIFECYCLE) {
      delays.add(Math.min(0, call.start), call.end, -1);
      since = call.end;
    } else if (--inside == 0) {
      account.inCalls += Math.max(0, call.end - since - call.idle);
      since = call.end;
    }
  }
}
