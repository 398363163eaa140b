package dev.convene.runtime.plan.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The most ranks of a job and of a host are placed, and one more is refused. */
class RankLimitsTest {
  private static final Topology TOPOLOGY = Topology.of(Map.of(), CpuSet.of(List.of(0)), 1);

  @Test
  void ranksOfAJob() throws JobException {
    Placement placement = place(10_000_000, 200);

    assertThat(placement.size()).isEqualTo(10_000_000);
    assertThat(placement.hostNameOf(9_999_999)).isEqualTo("n152");
    assertThatThrownBy(() -> place(10_000_001, 200))
        .hasMessage("10000001 ranks are more than the 10000000 that a job may have");
  }

  @Test
  void ranksOfAHost() throws JobException {
    assertThat(launch(65_535).placement().localRankOf(65_534)).isEqualTo(65_534);
    assertThatThrownBy(() -> launch(65_536))
        .hasMessage("65536 ranks are more than the 65535 that PMIx can number on one host");
  }

  private static Message.Launch launch(int ranks) throws JobException {
    return LaunchFactory.of(Plugins.standard(), () -> 1)
        .create(1, job(ranks), place(ranks, 1), Map.of(), 1);
  }

  private static Placement place(int ranks, int hosts) throws JobException {
    return HostMapper.map(
        job(ranks),
        IntStream.range(0, hosts)
            .mapToObj(node -> new PoolHost(HostEntry.of("n" + node).slots(65_535), node, TOPOLOGY))
            .toList());
  }

  private static JobSpec job(int ranks) {
    return JobSpec.of("app").ranks(ranks).oversubscribe();
  }
}
