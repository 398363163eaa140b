package dev.convene.trace.source;

/**
 * Where a call is in the source, as far as that is known.
 *
 * @param file the source file, or empty
 * @param line 0 if it is not known
 * @param function empty if it is not known
 * @param whyNoLine a clause for the user, or empty if the line is known
 */
public record SourceLine(String file, int line, String function, String whyNoLine) {
  static SourceLine unknown(String function, String why) {
    return new SourceLine("", 0, function, why);
  }

  /** The file without its folder, and the line. */
  public String shortText() {
    return file.substring(file.lastIndexOf('/') + 1) + ":" + line;
  }
}
