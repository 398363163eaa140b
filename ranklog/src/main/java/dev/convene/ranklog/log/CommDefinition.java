package dev.convene.ranklog.log;

import java.util.ArrayList;
import java.util.List;

/**
 * The record of how one rank created a communicator. {@code id} and {@code parent} are the rank's
 * own numbers for communicators: {@link #WORLD}, {@link #SELF}, and then counting up.
 *
 * @param ticks when it was created
 * @param name the call that created it, as an index into the log's name table
 */
public record CommDefinition(
    int id, int parent, Origin origin, long ticks, int name, List<MemberRange> ranges) {
  public static final int WORLD = 1;
  public static final int SELF = 2;

  /** How a communicator was created. A log stores the ordinal, so the order must not change. */
  public enum Origin {
    /** An intra-communicator of some of its parent's members. */
    AS_INTRA,
    /** An inter-communicator of some of its parent's members. */
    AS_INTER,
    /** MPI_Intercomm_create. This and the origins below connect the parent to another group. */
    BY_BRIDGE,
    BY_SPAWNING,
    BY_BEING_SPAWNED,
    BY_PORT;

    static final List<Origin> ALL = List.of(values());
  }

  /**
   * Members at a constant stride, given as indices into the members of an earlier communicator. Its
   * local members come before its remote ones.
   *
   * @param base that communicator, or 0 if the rank cannot identify the members
   */
  public record MemberRange(boolean remote, int base, long first, long stride, long count) {
    /** Compresses indices into ranges. The index -1 is a process that is not in the base. */
    public static List<MemberRange> of(boolean remote, int base, int... indices) {
      List<MemberRange> ranges = new ArrayList<>();
      for (int from = 0, to; from < indices.length; from = to) {
        boolean known = indices[from] >= 0;
        int stride = from + 1 < indices.length ? indices[from + 1] - indices[from] : 0;
        to = from + 1;
        while (to < indices.length
            && (indices[to] >= 0) == known
            && indices[to] - indices[to - 1] == stride) {
          to++;
        }
        ranges.add(new MemberRange(remote, known ? base : 0, indices[from], stride, to - from));
      }
      return ranges;
    }
  }
}
