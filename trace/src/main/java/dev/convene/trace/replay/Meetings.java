package dev.convene.trace.replay;

import org.jspecify.annotations.Nullable;

/**
 * The latest arrival so far at each recent collective. The table has a fixed size: one that is
 * overwritten has been open so long that whoever still leaves it has waited for nobody.
 */
final class Meetings {
  private static final int SIZE = 1 << 16;

  private final long[] keys = new long[SIZE];
  private final long[] times = new long[SIZE];
  private final @Nullable Player[] latest = new Player[SIZE];

  void arrive(Lane lane, Lane.Deed collective) {
    int slot = slot(collective);
    if (latest[slot] == null || keys[slot] != key(collective) || times[slot] <= lane.call.start) {
      keys[slot] = key(collective);
      times[slot] = lane.call.start;
      latest[slot] = lane.player;
    }
  }

  /** A rank that leaves has waited for the last who came before that, whatever the algorithm. */
  void leave(Lane lane, Lane.Deed collective) {
    int slot = slot(collective);
    Player last = latest[slot];
    if (last != null && keys[slot] == key(collective)) {
      lane.heldUp(times[slot], last);
    }
  }

  private static long key(Lane.Deed collective) {
    return (long) collective.comm << Integer.SIZE | Integer.toUnsignedLong(collective.tag);
  }

  private static int slot(Lane.Deed collective) {
    return (collective.comm * 0x9e3779b1 + collective.tag) & (SIZE - 1);
  }
}
