package dev.convene.trace.model;

import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * A communicator of the trace, merged from the logs of all its members.
 *
 * @param number its index in {@link Trace#communicators}, where parents come before their children
 * @param name the name that the program set, or empty
 * @param madeBy the call that created it, or empty
 * @param groups one group, or two for an inter-communicator. Members are ranks of the trace, or -1
 *     for a process outside the trace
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

  /** Whether it is a rank's MPI_COMM_SELF, which the results list only if it was used. */
  public boolean isSelf() {
    return madeBy.isEmpty()
        && parent.isPresent()
        && groups.size() == 1
        && groups.get(0).length == 1;
  }
}
