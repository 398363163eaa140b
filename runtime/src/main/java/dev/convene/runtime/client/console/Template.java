package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.StreamName;

/**
 * A tag or a file's name, in which {@code %r} is the rank, {@code %h} its host, and so on, as in
 * Hydra. The tags of the exact dialects have three more, which users cannot give: {@code %n} is the
 * rank without its job, {@code %s} the stream, and {@code %c} the time as C's {@code ctime} writes
 * it.
 */
public record Template(String text) {
  /** Escapes a text, so that a template gives it unchanged. */
  public static String literal(String text) {
    return text.replace("%", "%%");
  }

  public static Template parse(String text) throws JobException {
    for (int at = text.indexOf('%'); at >= 0; at = text.indexOf('%', at + 2)) {
      if (at + 1 == text.length() || "rRhpgjt%".indexOf(text.charAt(at + 1)) < 0) {
        throw new JobException(
            "the pattern "
                + RawText.quoted(text)
                + " has a % that is not %r (rank), %R (padded rank), %h (host), %p (its number), %g (job), %t (time) or %%");
      }
    }
    return new Template(text);
  }

  /** Whether it has the time of each line. */
  boolean hasTime() {
    return text.replace("%%", "").contains("%c");
  }

  /** This file name, resolved against a directory. */
  public Template under(String directory) {
    return text.startsWith("/") ? this : new Template(literal(directory) + "/" + text);
  }

  /**
   * Expands it for one rank. {@code job} is a spawned job's number, or 0. {@code seconds} is the
   * Unix time at which the submitted job began.
   */
  String fill(int job, int rank, StreamName stream, Placement placement, long seconds) {
    StringBuilder filled = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      filled.append(
          switch (c == '%' ? text.charAt(++i) : 0) {
            case 'r' -> job == 0 ? rank : job + "." + rank;
            case 'j' -> Math.max(1, job);
            case 'R' -> padded(rank, placement.size());
            case 'h' -> placement.hostNameOf(rank);
            case 'p' -> placement.hostOf(rank);
            case 'g' -> job;
            case 't' -> seconds;
            case 'n' -> rank;
            case 's' -> stream;
            case 'c' -> Timestamps.ctime();
            default -> c;
          });
    }
    return filled.toString();
  }

  private static String padded(int rank, int size) {
    return "0".repeat(String.valueOf(size).length() - String.valueOf(rank).length()) + rank;
  }
}
