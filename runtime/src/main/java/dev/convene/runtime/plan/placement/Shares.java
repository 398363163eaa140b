package dev.convene.runtime.plan.placement;

import dev.convene.runtime.plan.placement.GpuLocality.Distance;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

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

  /**
   * How many ranks go to each group, so that the smallest share of a rank is largest. Among equal
   * groups, those with one rank more are spread out.
   */
  static int[] apportion(int ranks, int[] sizes) {
    long total = Arrays.stream(sizes).asLongStream().sum();
    long[] even = new long[sizes.length];
    for (int group = 0, before = 0; group < sizes.length; before += sizes[group++]) {
      even[group] =
          Math.ceilDiv((long) ranks * (before + sizes[group]), total)
              - Math.ceilDiv((long) ranks * before, total);
    }
    int[] counts = new int[sizes.length];
    for (int rank = 0; rank < ranks; rank++) {
      int best = 0;
      for (int group = 1; group < sizes.length; group++) {
        long larger = sizes[group] * (counts[best] + 1L) - sizes[best] * (counts[group] + 1L);
        if (larger > 0
            || (larger == 0 && even[group] - counts[group] > even[best] - counts[best])) {
          best = group;
        }
      }
      counts[best]++;
    }
    return counts;
  }

  /**
   * Gives each of many items to one of fewer holders. First every holder gets an equal number, the
   * nearest pairs first. Each item that is left then goes to its nearest holder.
   *
   * @param distance that between an item and a holder, by their indices
   * @return the holder of each item
   */
  static int[] nearest(int items, int holders, BiFunction<Integer, Integer, Distance> distance) {
    Distance[][] distances = new Distance[items][holders];
    for (int item = 0; item < items; item++) {
      for (int holder = 0; holder < holders; holder++) {
        distances[item][holder] = distance.apply(item, holder);
      }
    }
    int[] holderOf = new int[items];
    Arrays.fill(holderOf, -1);
    int[] held = new int[holders];
    for (int most : new int[] {items / holders, items}) {
      for (Distance within : Distance.values()) {
        for (int item = 0; item < items; item++) {
          int best = -1;
          for (int holder = 0; holder < holders && holderOf[item] < 0; holder++) {
            boolean fits = held[holder] < most && distances[item][holder] == within;
            if (fits && (best < 0 || (most == items && held[holder] < held[best]))) {
              best = holder;
            }
          }
          if (best >= 0) {
            holderOf[item] = best;
            held[best]++;
          }
        }
      }
    }
    return holderOf;
  }
}
