package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.text.Commands;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;

/**
 * One job of a batch. It is known by its words and not by its line, so that it stays the same job
 * when lines are added above it.
 *
 * @param occurrence counts from 1 among the lines that have the same words
 */
record BatchJob(TextFile.Line line, int occurrence) {
  /** What tells it from every other, in this run and the next. */
  record Key(String words, int occurrence) {}

  /** Words as one string, which takes a fraction of a list's memory. */
  static String join(List<String> words) {
    return String.join("\0", words);
  }

  Key key() {
    return new Key(join(line.words()), occurrence);
  }

  /**
   * A name for its files. With the line alone, it could be that of another job in an earlier run.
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
