package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Placement;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where a spawned job's ranks stand among those of its family, at the time of the spawn. A global
 * rank is never used again. A node rank is free again when its job has ended, since fabrics such as
 * PSM2 choose one of a few hardware contexts by it.
 *
 * @param firstNodeRanks by Node, the node rank of the job's first rank there
 * @param others by Node, how many ranks the family's other jobs have there
 */
public record RankOffsets(
    int firstGlobalRank, Map<Integer, Integer> firstNodeRanks, Map<Integer, Integer> others) {
  /** Those of a job that was not spawned. */
  public static final RankOffsets NONE = new RankOffsets(0, Map.of(), Map.of());

  /**
   * The offsets of a family's next job.
   *
   * @param launched how many ranks the family has had
   */
  public static RankOffsets after(int launched, List<Message.Launch> running, Placement next) {
    Map<Integer, BitSet> taken = new HashMap<>();
    for (Message.Launch launch : running) {
      Placement placement = launch.placement();
      for (int host = 0; host < placement.hostCount(); host++) {
        int first = launch.offsets().firstNodeRank(placement.node(host));
        taken
            .computeIfAbsent(placement.node(host), _ -> new BitSet())
            .set(first, first + placement.sizeOn(host));
      }
    }
    Map<Integer, Integer> firstNodeRanks = new HashMap<>();
    Map<Integer, Integer> others = new HashMap<>();
    for (int host = 0; host < next.hostCount(); host++) {
      BitSet used = taken.get(next.node(host));
      if (used != null) {
        firstNodeRanks.put(next.node(host), firstGap(used, next.sizeOn(host)));
        others.put(next.node(host), used.cardinality());
      }
    }
    return new RankOffsets(launched, firstNodeRanks, others);
  }

  public int firstNodeRank(int node) {
    return firstNodeRanks.getOrDefault(node, 0);
  }

  public int othersOn(int node) {
    return others.getOrDefault(node, 0);
  }

  private static int firstGap(BitSet used, int length) {
    int start = used.nextClearBit(0);
    for (int end = used.nextSetBit(start);
        end >= 0 && end - start < length;
        end = used.nextSetBit(start)) {
      start = used.nextClearBit(end);
    }
    return start;
  }
}
