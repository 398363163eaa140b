package dev.convene.runtime.plan;

import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.HetJob;
import dev.convene.runtime.text.Globs;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The variables that srun would give the ranks of a job.
 *
 * <p>The tasks of Convene's own job step are its Nodes, one on each host. So a rank gets what Slurm
 * has set for that step, except for the variables that describe the tasks. In their place it gets
 * its own numbers, or keeps the caller's description of the allocation, which a launcher that the
 * rank starts will read.
 */
public final class SlurmVariables {
  /** It is set in an allocation. */
  public static final String JOB_ID = "SLURM_JOB_ID";

  /**
   * No rank gets these. Open MPI takes the first two to mean that srun has started it, and the last
   * would be another process's id.
   */
  static final List<String> WITHHELD =
      List.of("SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE", "SLURM_TASK_PID");

  /** srun sets these from the options that Convene gives it. */
  private static final List<String> FROM_OPTIONS =
      List.of(
          "SLURM_NTASKS*",
          "SLURM_NPROCS*",
          "SLURM_TASKS_PER_NODE*",
          "SLURM_NNODES*",
          "SLURM_NODELIST*",
          "SLURM_JOB_NODELIST*",
          "SLURM_JOB_NUM_NODES*",
          "SLURM_JOB_CPUS_PER_NODE*",
          "SLURM_JOB_NAME*",
          "SLURM_DISTRIBUTION*",
          "SLURM_*_PER_TASK*",
          "SLURM_GPUS_PER_SOCKET*",
          "SLURM_GRES*",
          "SLURM_CPU_BIND*",
          "SLURM_MPI_TYPE",
          "SLURM_OVERLAP",
          "SLURM_WHOLE",
          "SLURM_EXTERNAL_LAUNCHER");

  private SlurmVariables() {}

  /**
   * The variables that Slurm, its plugins or a TaskProlog have set for a step.
   *
   * @param callers the environment that srun was run from
   * @param tasks that of a task of the step
   */
  static Map<String, String> setForStep(Map<String, String> callers, Map<String, String> tasks) {
    Map<String, String> set = new HashMap<>();
    for (Map.Entry<String, String> variable : tasks.entrySet()) {
      String name = variable.getKey();
      if (!variable.getValue().equals(callers.get(name)) && !Globs.matches(name, FROM_OPTIONS)) {
        set.put(name, variable.getValue());
      }
    }
    return set;
  }

  /** The variables that all ranks of a host share, given the caller's. */
  static Map<String, String> ofHost(Placement placement, int host, Map<String, String> callers) {
    StringJoiner ranks = new StringJoiner(",");
    for (int rank : placement.ranksOn(host)) {
      ranks.add(String.valueOf(rank));
    }
    Map<String, String> all = new LinkedHashMap<>();
    if (HetJob.isIn(callers)) {
      all.putAll(HetJob.ofAllComponents(callers));
    }
    all.put("SLURM_NNODES", String.valueOf(placement.hostCount()));
    all.put("SLURM_NTASKS", String.valueOf(placement.size()));
    all.put("SLURM_NPROCS", String.valueOf(placement.size()));
    all.put("SLURM_NODEID", String.valueOf(host));
    all.put("SLURM_GTIDS", ranks.toString());
    return all;
  }

  static Map<String, String> ofRank(Placement placement, int rank) {
    Map<String, String> all = new LinkedHashMap<>();
    all.put("SLURM_PROCID", String.valueOf(rank));
    all.put("SLURM_LOCALID", String.valueOf(placement.localRankOf(rank)));
    return all;
  }
}
