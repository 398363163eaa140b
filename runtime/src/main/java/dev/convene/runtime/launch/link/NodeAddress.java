package dev.convene.runtime.launch.link;

import java.util.List;
import java.util.Optional;

/**
 * Where a new Node listens for its parent. The Node prints this as one line, whose first three
 * words keep their form in every version.
 *
 * @param host the host's own name, or under Slurm its node name
 * @param id a random number that tells this Node from any other listener at one of the addresses
 */
public record NodeAddress(String version, String host, long id, int port, List<String> addresses) {
  /** The version of this process's links. */
  public static final String OWN_VERSION = RecordCodec.version("dc053637");

  private static final String MARK = "convene-node ";

  /**
   * Finds an address in a line of stdout, where a login script may have printed anything. If the
   * rest has another version's form, only the version and the host are read.
   */
  public static Optional<NodeAddress> in(String line) {
    int mark = line.indexOf(MARK);
    String[] words = line.substring(mark + 1).strip().split(" ", -1);
    if (mark < 0 || words.length < 3) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          new NodeAddress(
              words[1],
              words[2],
              Long.parseLong(words[3]),
              Integer.parseInt(words[4]),
              List.of(words).subList(5, words.length)));
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      return Optional.of(new NodeAddress(words[1], words[2], 0, 0, List.of()));
    }
  }

  @Override
  public String toString() {
    return MARK + version + " " + host + " " + id + " " + port + " " + String.join(" ", addresses);
  }
}
