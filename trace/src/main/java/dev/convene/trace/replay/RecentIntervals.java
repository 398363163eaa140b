package dev.convene.trace.replay;

/**
 * A rank's last few time intervals of one kind. A new interval replaces the one that is shortest
 * relative to its age. So a long interval survives the short ones after it, but not for ever.
 */
final class RecentIntervals {
  static final int KEPT = 4;

  private final long[] from = new long[KEPT];
  private final long[] to = new long[KEPT];
  private final int[] ranks = new int[KEPT];

  void add(long start, long end, int rank) {
    int least = 0;
    double leastWeight = Double.MAX_VALUE;
    for (int i = 0; i < KEPT; i++) {
      double weight = (double) (to[i] - from[i]) / Math.max(1, end - from[i]);
      if (weight < leastWeight) {
        least = i;
        leastWeight = weight;
      }
    }
    from[least] = start;
    to[least] = end;
    ranks[least] = rank;
  }

  int rank(int index) {
    return ranks[index];
  }

  long overlap(int index, long start, long end) {
    return Math.max(0, Math.min(to[index], end) - Math.max(from[index], start));
  }

  /** The total overlap of all the intervals with a time range. */
  long overlap(long start, long end) {
    long sum = 0;
    for (int i = 0; i < KEPT; i++) {
      sum += overlap(i, start, end);
    }
    return sum;
  }

  /** The end of the latest interval that is at least {@code length} long, or 0. */
  long lastEnd(long length) {
    long last = 0;
    for (int i = 0; i < KEPT; i++) {
      last = to[i] - from[i] >= length ? Math.max(last, to[i]) : last;
    }
    return last;
  }

  /**
   * Of the intervals that end within a time range, the end of the one that overlaps it most.
   * Returns {@code start} if there is none.
   */
  long endWithin(long start, long end) {
    long best = start;
    long most = 0;
    for (int i = 0; i < KEPT; i++) {
      if (to[i] <= end && overlap(i, start, end) > most) {
        most = overlap(i, start, end);
        best = to[i];
      }
    }
    return best;
  }
}
