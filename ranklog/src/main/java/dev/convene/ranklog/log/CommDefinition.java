package dev.convene.ranklog.log;

import java.util.ArrayList;
import java.util.List;

/**
 * How one rank came by a communicator. Communicators are named here by the numbers that the rank
 * gave them, which count up from {@link #SELF}.
 *
 * @param ticks when it was made
 * @param name the call that made it, as an index of the log's names
 */
public record CommDefinition(
    int id, int parent, Origin origin, long ticks, int name, List<MemberRange> ranges) {
  public static final int WORLD = 1;
  public static final int SELF = 2;

  /** A log holds the position in this list. */
  public enum Origin {
    /** An intra-communicator of some of its parent's members. */
    AS_INTRA,
    /** An inter-communicator of some of its parent's members. */
    AS_INTER,
    /** The rest join all of the parent to another group. */
    BY_BRIDGE,
    BY_SPAWNING,
    BY_BEING_SPAWNED,
    BY_PORT;

    static final List<Origin> ALL = List.of(values());
  }

  /**
   * Some members, as indices of those of an earlier communicator, whose local ones come first.
   *
   * @param base that communicator, or 0 if the rank cannot tell who they are
   */
  public record MemberRange(boolean remote, int base, long first, long stride, long count) {
    /** The runs of these indices of the base's members, of which -1 is one that is not there. */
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
