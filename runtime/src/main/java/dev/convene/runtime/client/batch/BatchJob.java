package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.text.Commands;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;

/**
 * One job of a batch. Its words identify it, not its line number, so that it stays the same job
 * when lines are added above it.
 *
 * @param occurrence counts from 1 among the lines that have the same words
 */
record BatchJob(TextFile.Line line, int occurrence) {
  /** The identity of a job, in this run and in later ones. */
  record Key(String words, int occurrence) {}

  /** Words as one string, which takes a fraction of a list's memory. */
  static String join(List<String> words) {
    return String.join("\0", words);
  }

  Key key() {
    return new Key(join(line.words()), occurrence);
  }

  /**
   * The name of its output files. The hash keeps them apart from those of another job that had this
   * line number in an earlier run.
   */
  String outputName(int attempt) {
    CRC32 hash = new CRC32();
    hash.update(RawText.encode(join(line.words()) + "\0" + occurrence));
    return line.number()
        + "-"
        + HexFormat.of().toHexDigits((int) hash.getValue())
        + (attempt == 1 ? "" : ".try" + attempt);
  }

  @Override
  public String toString() {
    return "line " + line.number() + " " + RawText.quoted(Commands.format(line.words()));
  }
}
