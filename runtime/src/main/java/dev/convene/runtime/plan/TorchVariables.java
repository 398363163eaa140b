package dev.convene.runtime.plan;

import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import java.util.List;
import java.util.Map;

/** The variables that {@code torchrun} gives its workers, for {@code --torch-env}. */
public record TorchVariables(HostPlan plan, HostPlan.JobSettings job) {
  /** The variables that are set only if the user has not set them. */
  public static final List<String> DEFAULTED =
      List.of(
          "TORCHELASTIC_RUN_ID",
          "TORCHELASTIC_RESTART_COUNT",
          "TORCHELASTIC_MAX_RESTARTS",
          "ROLE_NAME",
          "TORCH_NCCL_ASYNC_ERROR_HANDLING",
          "OMP_NUM_THREADS");

  /** Adds those that all ranks of the host share. */
  void addShared(Map<String, String> all) {
    Placement placement = plan.placement();
    int localSize = placement.sizeOn(plan.host());
    all.put("WORLD_SIZE", String.valueOf(placement.size()));
    all.put("ROLE_WORLD_SIZE", String.valueOf(placement.size()));
    all.put("LOCAL_WORLD_SIZE", String.valueOf(localSize));
    all.put("GROUP_RANK", String.valueOf(plan.host()));
    all.put("GROUP_WORLD_SIZE", String.valueOf(placement.hostCount()));
    // Rank 0 must serve PyTorch's store. With True, every rank would wait for torchrun's agent.
    all.put("TORCHELASTIC_USE_AGENT_STORE", "False");

    Restarts restarts = Supervision.of(plan.spec()).restarts();
    // PyTorch and Lightning take this variable to mean that a launcher has started every rank.
    all.putIfAbsent(
        "TORCHELASTIC_RUN_ID", restarts.count() == 0 ? job.name() : restarts.firstName());
    if (restarts.max() > 0) {
      all.put("TORCHELASTIC_RESTART_COUNT", String.valueOf(restarts.count()));
      all.put("TORCHELASTIC_MAX_RESTARTS", String.valueOf(restarts.max()));
    }
    all.putIfAbsent("TORCHELASTIC_RESTART_COUNT", "0");
    all.putIfAbsent("TORCHELASTIC_MAX_RESTARTS", "0");
    all.putIfAbsent("ROLE_NAME", "default");
    all.putIfAbsent("TORCH_NCCL_ASYNC_ERROR_HANDLING", "1");
    if (localSize > 1) {
      all.putIfAbsent("OMP_NUM_THREADS", "1");
    }
  }

  /** Adds those that differ from rank to rank. */
  void addOwn(int rank, Map<String, String> own) {
    own.put("RANK", String.valueOf(rank));
    own.put("ROLE_RANK", String.valueOf(rank));
    own.put("LOCAL_RANK", String.valueOf(plan.placement().localRankOf(rank)));
  }
}
