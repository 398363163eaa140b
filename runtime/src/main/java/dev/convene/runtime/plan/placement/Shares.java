package dev.convene.runtime.plan.placement;

import java.util.List;

/** Ways to share things out evenly. */
final class Shares {
  private Shares() {}

  /**
   * One of {@code count} runs of neighbouring items, whose lengths differ by at most one. With
   * fewer items than runs, each run has one item, and neighbouring runs have the same.
   */
  static <T> List<T> run(List<T> items, int index, int count) {
    int from = (int) ((long) index * items.size() / count);
    int to = (int) ((index + 1L) * items.size() / count);
    return items.subList(from, Math.min(items.size(), Math.max(to, from + 1)));
  }

  /** How many ranks go to each group, so that the smallest share of a rank is largest. */
  static int[] apportion(int ranks, int[] sizes) {
    int[] counts = new int[sizes.length];
    for (int rank = 0; rank < ranks; rank++) {
      int best = 0;
      for (int group = 1; group < sizes.length; group++) {
        if (sizes[group] * (counts[best] + 1L) > sizes[best] * (counts[group] + 1L)) {
          best = group;
        }
      }
      counts[best]++;
    }
    return counts;
  }
}
