package dev.convene.runtime.text;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/** Parses and formats lists of numbers such as {@code 0,2-63}. */
public final class Ranges {
  /** Above any count of CPUs, and low enough that no range takes long to expand. */
  private static final int LIMIT = 1 << 16;

  private Ranges() {}

  /** The numbers in the order written; empty if the text is no such list. */
  public static Optional<List<Integer>> parse(String text) {
    List<Integer> numbers = new ArrayList<>();
    for (String range : text.split(",", -1)) {
      String[] ends = range.split("-", 2);
      int first = number(ends[0]);
      int last = number(ends[ends.length - 1]);
      if (first < 0 || last < first || last >= LIMIT || numbers.size() >= LIMIT) {
        return Optional.empty();
      }
      for (int number = first; number <= last; number++) {
        numbers.add(number);
      }
    }
    return Optional.of(numbers);
  }

  /** The value of up to nine digits, or -1 for any other text. */
  public static int number(String text) {
    int value = text.isEmpty() || text.length() > 9 ? -1 : 0;
    for (int i = 0; i < text.length() && value >= 0; i++) {
      char digit = text.charAt(i);
      value = digit >= '0' && digit <= '9' ? 10 * value + digit - '0' : -1;
    }
    return value;
  }

  /** Formats at most {@code maxRanges} ranges, and then says how many more numbers there are. */
  public static String format(BitSet numbers, int maxRanges) {
    StringJoiner text = new StringJoiner(",");
    int first = numbers.nextSetBit(0);
    for (int shown = 0; first >= 0 && shown < maxRanges; shown++) {
      int last = numbers.nextClearBit(first) - 1;
      text.add(first == last ? String.valueOf(first) : first + "-" + last);
      first = numbers.nextSetBit(last + 1);
    }
    return text
        + (first < 0 ? "" : " and " + numbers.get(first, numbers.length()).cardinality() + " more");
  }
}
