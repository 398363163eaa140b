package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.placement.Topology;
import java.util.List;
import java.util.Map;

/**
 * A job as one Node knows it.
 *
 * @param host this host's index in the placement, or -1 if the job has no rank here
 */
public record JobOnHost(Message.Launch launch, int host, Resources resources) {
  /**
   * What a job has on this host.
   *
   * @param directory its temporary folder
   * @param oversubscribed whether its ranks outnumber the CPUs
   * @param cpus those of each of its ranks, in order; none for one that is not bound
   * @param keys more facts of the job, from launch plugins
   */
  public record Resources(
      String directory,
      boolean oversubscribed,
      Topology topology,
      List<CpuSet> cpus,
      Map<String, Value> keys) {}

  public String name() {
    return launch.name();
  }

  public Placement placement() {
    return launch.placement();
  }

  public boolean isHere(int rank) {
    return placement().hostOf(rank) == host;
  }

  public int[] localRanks() {
    return host < 0 ? new int[0] : placement().ranksOn(host);
  }

  public CpuSet cpusOf(int rank) {
    return isHere(rank) ? resources.cpus().get(placement().localRankOf(rank)) : CpuSet.NONE;
  }
}
