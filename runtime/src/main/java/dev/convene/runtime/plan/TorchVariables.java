package dev.convene.runtime.plan;

import dev.convene.runtime.job.Placement;
import java.util.Map;

/** The variables that {@code torchrun} gives its workers, for {@code --torch-env}. */
record TorchVariables(HostPlan plan, HostPlan.JobSettings job) {
  /** Adds those that all ranks of the host share. */
  void addShared(Map<String, String> all) {
    Placement placement = plan.placement();
    all.put("WORLD_SIZE", String.valueOf(placement.size()));
    all.put("ROLE_WORLD_SIZE", String.valueOf(placement.size()));
    all.put("LOCAL_WORLD_SIZE", String.valueOf(placement.sizeOn(plan.host())));
    all.put("GROUP_RANK", String.valueOf(plan.host()));
    all.put("GROUP_WORLD_SIZE", String.valueOf(placement.hostCount()));
  }

  /** Adds those that differ from rank to rank. */
  void addOwn(int rank, Map<String, String> own) {
    own.put("RANK", String.valueOf(rank));
    own.put("ROLE_RANK", String.valueOf(rank));
    own.put("LOCAL_RANK", String.valueOf(plan.placement().localRankOf(rank)));
  }
}
