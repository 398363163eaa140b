package dev.convene.trace.model;

import java.util.Collection;
import java.util.Locale;
import java.util.StringJoiner;

/** Formats ranks, durations, percentages and counts for messages. */
public final class NumberText {
  private static final int MAX_RANGES = 12;

  private NumberText() {}

  /** "rank 3", or "ranks 0-2,5", as the other commands write and read them. */
  public static String ranks(Collection<Integer> ranks) {
    int[] sorted = ranks.stream().mapToInt(rank -> rank).distinct().sorted().toArray();
    return (sorted.length == 1 ? "rank " : "ranks ") + ranges(sorted, ",");
  }

  /** "0-2, 5", in the order given, and shortened if it is long. A negative number prints as "?". */
  public static String ranges(int[] numbers) {
    return ranges(numbers, ", ");
  }

  private static String ranges(int[] numbers, String comma) {
    StringJoiner text = new StringJoiner(comma);
    int from = 0;
    for (int ranges = 0; from < numbers.length && ranges < MAX_RANGES; ranges++) {
      int to = from;
      while (to + 1 < numbers.length && numbers[to] >= 0 && numbers[to + 1] == numbers[to] + 1) {
        to++;
      }
      text.add(numbers[from] < 0 ? "?" : numbers[from] + (to > from ? "-" + numbers[to] : ""));
      from = to + 1;
    }
    return text + (from < numbers.length ? " and " + (numbers.length - from) + " more" : "");
  }

  public static String time(long nanoseconds) {
    return nanoseconds >= 999_500_000
        ? threeDigits(nanoseconds / 1e9) + " s"
        : nanoseconds >= 999_500
            ? threeDigits(nanoseconds / 1e6) + " ms"
            : threeDigits(nanoseconds / 1e3) + " µs";
  }

  public static String percent(long part, long whole) {
    double percent = 100.0 * part / Math.max(1, whole);
    return percent > 0 && percent < 0.5 ? "under 1%" : Math.round(percent) + "%";
  }

  public static String count(long count, String thing) {
    return String.format(Locale.ROOT, "%,d %s%s", count, thing, count == 1 ? "" : "s");
  }

  private static String threeDigits(double value) {
    return String.format(
        Locale.ROOT, value < 9.995 ? "%.2f" : value < 99.95 ? "%.1f" : "%.0f", value);
  }
}
