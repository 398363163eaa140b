package dev.convene.runtime.client.batch;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Commands;
import java.util.List;
import java.util.Map;

/**
 * One row of each axis of a {@link Sweep}, as one line of a batch sees them.
 *
 * @param number its place in the sweep, from 0
 * @param values those that identify the job, in the order of their declaration
 * @param first the number of the first combination that has the same values
 * @param copy how many with the same values come before it
 * @param copies how many have the same values
 */
public record Combination(
    long number, Map<String, String> values, long first, long copy, long copies) {
  /** The only combination of a batch that declares no name. */
  public static final Combination NONE = new Combination(0, Map.of(), 0, 0, 1);

  public String fill(String word) {
    return values.isEmpty() ? word : Placeholders.fill(word, values);
  }

  public List<String> fill(List<String> words) {
    return values.isEmpty() ? words : words.stream().map(this::fill).toList();
  }

  /** How many characters {@link #fill} would bring into these words. */
  public long lengthIn(List<String> words) {
    return values.isEmpty() ? 0 : Placeholders.lengthOfValues(words, values);
  }

  /** Such as {@code T=300 SEED=7}. */
  @Override
  public String toString() {
    return values.entrySet().stream()
        .map(pair -> pair.getKey() + "=" + Commands.quote(RawText.printable(pair.getValue())))
        .map(RawText::printable)
        .collect(joining(" "));
  }
}
