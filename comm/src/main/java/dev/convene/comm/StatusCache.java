package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/**
 * A set-associative cache of statuses. Programs repeat a few, so most receives need not allocate
 * one.
 */
final class StatusCache {
  private static final int SET_BITS = 8;
  private static final int WAYS = 4;

  private final @Nullable Status[] recent = new Status[WAYS << SET_BITS];

  Status of(int source, int tag, long count) {
    long hash = (((long) source << 32 | tag) + count * 0x1000193) * 0x9e3779b97f4a7c15L;
    int set = WAYS * (int) (hash >>> (Long.SIZE - SET_BITS));
    for (int way = 0; way < WAYS; way++) {
      Status known = recent[set + way];
      if (known != null
          && known.source() == source
          && known.tag() == tag
          && known.count() == count) {
        return known;
      }
    }
    Status status = new Status(source, tag, count);
    System.arraycopy(recent, set, recent, set + 1, WAYS - 1);
    recent[set] = status;
    return status;
  }
}
