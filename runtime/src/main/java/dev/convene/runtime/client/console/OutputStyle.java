package dev.convene.runtime.client.console;

import dev.convene.runtime.job.StreamName;
import java.util.Map;
import java.util.Optional;

/**
 * How a job's output is shown.
 *
 * @param tag what starts each line; it may be empty
 * @param stamped whether each line has its time
 * @param coloured whether tags are coloured on a terminal
 * @param document a format for both streams, in place of plain lines
 * @param files where each stream of each rank is kept
 * @param copied whether a stream that is kept in files is shown as well
 */
public record OutputStyle(
    Template tag,
    boolean stamped,
    boolean coloured,
    Optional<Document> document,
    Map<StreamName, Template> files,
    boolean copied,
    Verbosity verbosity) {
  /** Output in a format, which goes to a file or else to stdout. */
  public record Document(OutputFormat format, Optional<String> file) {}

  /** How much Convene itself says. Why a job failed is always said. */
  public enum Verbosity {
    QUIET,
    NORMAL,
    VERBOSE
  }

  /** This style with a job's name before its tag. Lines that have no tag get none. */
  public OutputStyle withNameInTag(String name) {
    if (tag.text().isEmpty()) {
      return this;
    }
    Template named = new Template("[" + Template.literal(name) + "] " + tag.text());
    return new OutputStyle(named, stamped, coloured, document, files, copied, verbosity);
  }
}
