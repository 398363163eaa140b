package dev.convene.trace.replay;

import org.jspecify.annotations.Nullable;

/**
 * The last rank to enter each recent collective, and when it did. The table has a fixed size. If a
 * collective's entry is overwritten, a rank that leaves it later counts as not having waited.
 */
final class CollectiveArrivals {
  private static final int SIZE = 1 << 16;

  private final long[] keys = new long[SIZE];
  private final long[] times = new long[SIZE];
  private final @Nullable RankReplay[] latest = new RankReplay[SIZE];

  void arrive(ThreadReplay thread, ThreadReplay.CommEvent collective) {
    int slot = slot(collective);
    if (latest[slot] == null || keys[slot] != key(collective) || times[slot] <= thread.call.start) {
      keys[slot] = key(collective);
      times[slot] = thread.call.start;
      latest[slot] = thread.state;
    }
  }

  /**
   * A rank that leaves has waited for the last rank to enter so far, whatever MPI's algorithm is.
   */
  void leave(ThreadReplay thread, ThreadReplay.CommEvent collective) {
    int slot = slot(collective);
    RankReplay last = latest[slot];
    if (last != null && keys[slot] == key(collective)) {
      thread.waitedFor(times[slot], last);
    }
  }

  private static long key(ThreadReplay.CommEvent collective) {
    return (long) collective.comm << Integer.SIZE | Integer.toUnsignedLong(collective.tag);
  }

  private static int slot(ThreadReplay.CommEvent collective) {
    return (collective.comm * 0x9e3779b1 + collective.tag) & (SIZE - 1);
  }
}
