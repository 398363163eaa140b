package dev.convene.trace.replay;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.log.CallCategory;
import org.jspecify.annotations.Nullable;

/**
 * Lays a call's wait at the door of the rank that caused it. A rank that is late because it waited
 * itself passes that much on, so that the blame for a wave of delays ends where the wave began.
 */
final class Blame {
  /** A send that is over sooner than this has waited for nobody. */
  private static final long BRIEF = 20_000;

  private Blame() {}

  /** A send has waited if its receiver came back from work, or from a wait, in the midst of it. */
  static void lateReceiver(Lane lane, Player receiver) {
    long end = lane.ending();
    if (end - lane.call.start > BRIEF) {
      lane.heldUp(receiver.work.endWithin(lane.call.start, end), receiver);
      lane.heldUp(receiver.delays.endWithin(lane.call.start, end), receiver);
    }
  }

  /** Settles a call that has ended. {@code players} are by rank. */
  static void assign(Lane lane, @Nullable Player[] players) {
    Call call = lane.call;
    Player late = lane.heldBy;
    long from = lane.polled > 0 ? lane.pollingSince : call.start;
    long until = Math.min(lane.heldUntil, call.end);
    if (late == null || until <= from) {
      return;
    }
    long waited =
        Math.max(0, until - call.start) + share(lane.polled, until - from, call.start - from);
    long own = waited;
    long most = 0;
    int culprit = late.rank;
    call.waited = waited;
    // What the late rank waited before this call began made it late too, unless this one waited
    // alike.
    long inStep = lane.player.inStepSince(waited);
    long earlier = late.delays.overlap(inStep, from) - lane.player.delays.overlap(inStep, from);
    for (int i = 0; i < Stretches.KEPT; i++) {
      int rank = late.delays.rank(i);
      long before = rank < 0 ? 0 : Math.clamp(earlier, 0, late.delays.overlap(i, inStep, from));
      long during = share(waited, late.delays.overlap(i, from, until), until - from);
      long passedOn = Math.min(own, before + during);
      earlier -= before;
      if (passedOn > 0 && rank != lane.player.rank) {
        own -= passedOn;
        if (rank < 0) {
          call.waited -= passedOn;
        } else {
          requireNonNull(players[rank]).account.caused(call.name, passedOn);
        }
        culprit = passedOn > most ? rank : culprit;
        most = Math.max(most, passedOn);
      }
    }
    late.account.caused(call.name, own);
    culprit = own >= most ? late.rank : culprit;
    lane.player.delays.add(from, until, culprit);
    call.culprit = culprit < 0 ? late.rank : culprit;
    lane.player.account.waited += call.waited;
    if (call.name.category() == CallCategory.LIFECYCLE) {
      lane.player.account.waitedAtEnd += call.waited;
    }
  }

  private static long share(long amount, long part, long whole) {
    return part >= whole ? amount : (long) (amount * ((double) part / whole));
  }
}
