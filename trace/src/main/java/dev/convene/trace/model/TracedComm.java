package dev.convene.trace.model;

import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * A communicator, as all of its members know it.
 *
 * @param number its place in {@link Trace#communicators}, where parents come before their children
 * @param name what the program calls it, or empty
 * @param madeBy the call that made it, or empty
 * @param groups its members as ranks of the trace, with -1 for one that is not of the trace: one
 *     list, or for an inter-communicator two
 */
public record TracedComm(
    int number,
    long id,
    String name,
    String madeBy,
    Optional<TracedComm> parent,
    List<int[]> groups) {

  public String hexId() {
    return HexFormat.of().toHexDigits(id);
  }

  public String kind() {
    return groups.size() == 1 ? "intra" : "inter";
  }

  /** Whether it is the MPI_COMM_SELF of a rank, which is worth showing only if it was used. */
  public boolean isSelf() {
    return madeBy.isEmpty()
        && parent.isPresent()
        && groups.size() == 1
        && groups.get(0).length == 1;
  }
}
