package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.placement.Topology;
import java.util.Map;

/**
 * A job as one Node knows it.
 *
 * @param oversubscribed whether its ranks had to share CPUs when it started
 * @param keys the job's PMIx keys from launch plugins
 */
public record JobOnHost(
    Message.Launch launch, HostPlan plan, boolean oversubscribed, Map<String, Value> keys) {

  /** A job that has no rank on this host. */
  public static JobOnHost withoutRanks(Message.Launch launch, Topology topology) {
    HostPlan plan = HostPlan.withoutRanks(launch.spec(), launch.placement(), topology);
    return new JobOnHost(launch, plan, false, Map.of());
  }

  public String name() {
    return launch.name();
  }

  public Placement placement() {
    return launch.placement();
  }

  /** This host's index in the placement, or -1 if the job has no rank here. */
  public int host() {
    return plan.host();
  }
}
