package dev.convene.runtime.core.message;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankOffsetsTest {
  private static final int NODE = 3;

  /** The running jobs have the node ranks 0-1 and 4-6. */
  @ParameterizedTest
  @CsvSource({"3, 1, 2, 5", "3, 2, 2, 5", "3, 3, 7, 5", "4, 3, 0, 0"})
  void aJobTakesTheFirstFreeNodeRanksThatHoldIt(int node, int ranks, int first, int others) {
    RankOffsets next = RankOffsets.after(9, List.of(job(0, 2), job(4, 3)), placed(node, ranks));

    assertThat(next.firstGlobalRank()).isEqualTo(9);
    assertThat(next.firstNodeRank(node)).isEqualTo(first);
    assertThat(next.othersOn(node)).isEqualTo(others);
  }

  private static Message.Launch job(int firstNodeRank, int ranks) {
    var offsets = new RankOffsets(0, Map.of(NODE, firstNodeRank), Map.of());
    var parent = new Message.Parent(new Proc("parent", 0), Map.of(), offsets);
    JobSpec spec = JobSpec.of("a");
    return new Message.Launch(
        1, "job", spec, placed(NODE, ranks), Map.of(), Map.of(), Optional.of(parent));
  }

  private static Placement placed(int node, int ranks) {
    return new Placement(
        List.of(new Placement.Stop("a", node)), new int[ranks], new int[] {ranks}, ranks);
  }
}
