package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.text.Commands;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.zip.CRC32;

/**
 * One job of a batch. Its line's words and its values identify it, not their places, so that it
 * stays the same job when lines or values are added before it.
 *
 * @param line as it is written, with the names of the values
 * @param occurrence counts from 1 among the jobs that have the same words and values
 */
public record BatchJob(TextFile.Line line, Combination combination, long occurrence) {
  /** The order in which jobs are submitted. */
  public static final Comparator<BatchJob> ORDER =
      Comparator.<BatchJob>comparingInt(job -> job.line.number())
          .thenComparingLong(job -> job.combination.number());

  /** How much of the values a file's name shows. */
  private static final int MAX_SHOWN = 120;

  /** Words as one string, which takes a fraction of a list's memory. */
  static String join(List<String> words) {
    return String.join("\0", words);
  }

  /**
   * The name of its output files. The hash keeps them apart from those of another job that had this
   * line number in an earlier run.
   */
  String outputName(int attempt) {
    String identity = join(line.words()) + "\0" + occurrence;
    return line.number()
        + "-"
        + (combination.values().isEmpty() ? shortHash(identity) : valuesAndHash(identity))
        + (attempt == 1 ? "" : ".try" + attempt);
  }

  /**
   * What messages call it, such as {@code line 3 (T=300)}. A name stands in place of the values.
   */
  public String label(Optional<String> name) {
    String detail = name.map(RawText::printable).orElseGet(combination::toString);
    return "line " + line.number() + (detail.isEmpty() ? "" : " (" + detail + ")");
  }

  /** Its line with the values filled in, as an error quotes it. */
  String quoted() {
    return RawText.quoted(Commands.format(combination.fill(line.words())));
  }

  private static String shortHash(String identity) {
    CRC32 hash = new CRC32();
    hash.update(RawText.encode(identity));
    return HexFormat.of().toHexDigits((int) hash.getValue());
  }

  /** The hash has 64 bits, since millions of jobs share a line, and may look alike in the rest. */
  private String valuesAndHash(String identity) {
    StringJoiner pairs = new StringJoiner(",");
    combination.values().forEach((name, value) -> pairs.add(name + "=" + value));
    StringBuilder shown = new StringBuilder();
    pairs
        .toString()
        .chars()
        .limit(MAX_SHOWN)
        .forEach(c -> shown.append(isPortable(c) ? (char) c : '_'));
    try {
      MessageDigest hash = MessageDigest.getInstance("SHA-256");
      hash.update(RawText.encode(identity));
      new TreeMap<>(combination.values())
          .forEach((name, value) -> hash.update(RawText.encode("\0" + name + "\0" + value)));
      return shown + "-" + HexFormat.of().formatHex(hash.digest(), 0, Long.BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private static boolean isPortable(int c) {
    return c < 128 && (Character.isLetterOrDigit(c) || "=,.+-".indexOf(c) >= 0);
  }
}
