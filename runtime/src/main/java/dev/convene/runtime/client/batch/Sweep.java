package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * The combinations for which each line of a batch runs. They are numbered so that the last axis
 * varies fastest, and each is computed from its number, so none is stored.
 */
public final class Sweep {
  public static final Sweep NONE = new Sweep(List.of(), Set.of(), Set.of(), 1);

  /** With the most lines of a batch file, the count of jobs still fits in a long. */
  private static final long MAX_SIZE = 1_000_000_000_000L;

  private final List<Axis> axes;
  private final Set<String> declared;

  /** The names that identify the jobs of every line. */
  private final Set<String> common;

  private final long size;

  private Sweep(List<Axis> axes, Set<String> declared, Set<String> common, long size) {
    this.axes = axes;
    this.declared = declared;
    this.common = common;
    this.size = size;
  }

  /**
   * The sweep over all combinations of these axes.
   *
   * @param sharedWords the values of the options that the batch gives to every line
   */
  public static Sweep of(List<Axis> axes, List<String> sharedWords) throws JobException {
    Map<String, Axis> owners = new HashMap<>();
    Set<String> common = Placeholders.in(sharedWords);
    long size = 1;
    for (Axis axis : axes) {
      for (String name : axis.names()) {
        Axis earlier = owners.put(name, axis);
        if (earlier != null) {
          throw new JobException(
              "the name %s is declared twice: by %s and by %s"
                  .formatted(RawText.quoted(name), earlier.source(), axis.source()));
        }
      }
      if (axis.alwaysIdentifies()) {
        common.addAll(axis.names());
      }
      if (axis.size() > MAX_SIZE / size) {
        throw new JobException(
            "with " + axis.source() + ", there are more than " + MAX_SIZE + " combinations");
      }
      size *= axis.size();
    }
    common.retainAll(owners.keySet());
    return new Sweep(List.copyOf(axes), owners.keySet(), common, size);
  }

  /** Parses {@code NAME=RANGE} or {@code NAME=LIST}, the value of the option {@code flag}. */
  public static Axis parseAxis(String flag, String text) throws JobException {
    String source = flag + " " + RawText.quoted(text);
    String[] pair = text.split("=", 2);
    if (pair.length < 2 || !isName(pair[0]) || pair[1].isEmpty()) {
      throw new JobException(
          flag + " needs NAME=A,B,... or NAME=FIRST..LAST, not " + RawText.quoted(text));
    }
    Optional<Axis> range = NumberRange.parse(source, pair[0], pair[1]);
    if (range.isPresent()) {
      return range.get();
    }
    List<String> values = List.of(pair[1].split(",", -1));
    // A path may have two dots too, but it then has a slash or no other character.
    Pattern likeRange = Pattern.compile("(?=.*\\.\\.)(?=.*\\w)[-+\\w. ]+");
    for (String value : values) {
      if (likeRange.matcher(value).matches()) {
        throw new JobException(
            source
                + ": a range is FIRST..LAST or FIRST..LAST..STEP in plain numbers, and cannot be part of a list");
      }
    }
    return ValueTable.ofList(source, pair[0], values);
  }

  /** Whether a text can stand between braces as a name. */
  public static boolean isName(String text) {
    return !text.isEmpty() && text.indexOf('{') < 0 && text.indexOf('}') < 0;
  }

  public List<Axis> axes() {
    return axes;
  }

  public boolean declares(String name) {
    return declared.contains(name);
  }

  /** The number of combinations. */
  public long size() {
    return size;
  }

  /** The names whose values identify the jobs of a line. They include all that the line uses. */
  public Set<String> namesFor(List<String> words) {
    if (axes.isEmpty()) {
      return Set.of();
    }
    Set<String> names = new HashSet<>(Placeholders.in(words));
    names.retainAll(declared);
    names.addAll(common);
    return names;
  }

  /** A combination, with the values of these names from {@link #namesFor}. */
  public Combination combination(long number, Set<String> names) {
    if (axes.isEmpty()) {
      return Combination.NONE;
    }
    Map<String, String> values = new LinkedHashMap<>();
    long stride = size;
    long first = 0;
    long copy = 0;
    long copies = 1;
    for (Axis axis : axes) {
      stride /= axis.size();
      long row = number / stride % axis.size();
      List<String> columns = axis.names();
      for (int column = 0; column < columns.size(); column++) {
        if (names.contains(columns.get(column))) {
          values.put(columns.get(column), axis.value(row, column));
        }
      }
      Axis.Repeat repeat = axis.repeat(row, names);
      first += repeat.first() * stride;
      copy = copy * repeat.copies() + repeat.copy();
      copies *= repeat.copies();
    }
    return new Combination(number, values, first, copy, copies);
  }

  /**
   * The numbers of the combinations that are worth a check before the batch runs: the first, and
   * those that differ from it in one listed value or in the end of one range.
   */
  public long[] samples() {
    LongStream.Builder numbers = LongStream.builder().add(0);
    long stride = size;
    for (Axis axis : axes) {
      stride /= axis.size();
      long from = axis instanceof NumberRange ? Math.max(1, axis.size() - 1) : 1;
      for (long row = from; row < axis.size(); row++) {
        numbers.add(row * stride);
      }
    }
    return numbers.build().toArray();
  }

  /**
   * The {@link Combination#first} of the combinations with these values, or -1 if none has them.
   */
  long find(Map<String, String> values) {
    if (!declared.containsAll(values.keySet())) {
      return -1;
    }
    long number = 0;
    for (Axis axis : axes) {
      long row = axis.find(values);
      if (row < 0) {
        return -1;
      }
      number = number * axis.size() + row;
    }
    return number;
  }
}
