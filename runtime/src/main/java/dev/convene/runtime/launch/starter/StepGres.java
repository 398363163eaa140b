package dev.convene.runtime.launch.starter;

import dev.convene.runtime.text.Globs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Asks srun for all of an allocation's generic resources (GRES), for a step of one task on a host.
 *
 * <p>From Slurm 23.11 on, an external launcher step has them all and these requests are ignored.
 * Before that, a step that names no GRES repeats the job's request: so {@code --gpus-per-task=1}
 * would give it one GPU on each host. A step that asks for GPUs per socket gets all of each host's,
 * because Slurm counts no sockets for steps. But such a step gets only the GRES that it names, and
 * is refused if one of its hosts has no GPU. No variable tells either, so scontrol is asked.
 */
final class StepGres {
  private static final List<String> GPU_VARIABLES =
      List.of("SLURM_JOB_GPUS", "SLURM_GPUS*", "SLURM_NTASKS_PER_GPU*", "SLURM_TRES_PER_TASK*");

  private StepGres() {}

  /** Whether the variables show that the allocation has GPUs. */
  static boolean hasGpus(Map<String, String> variables) {
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      String name = variable.getKey();
      if (Globs.matches(name, GPU_VARIABLES)
          && (!name.contains("TRES") || variable.getValue().contains("gpu"))) {
        return true;
      }
    }
    return false;
  }

  /** Whether the user's own options for srun name the step's GRES. */
  static boolean isChosenIn(List<String> options) {
    for (String option : options) {
      if (Globs.matches(option, List.of("--gres", "--gres=*", "--gpus*", "-G*"))) {
        return true;
      }
    }
    return false;
  }

  /** The command whose output {@link #request} reads. It shows all components of a job. */
  static List<String> query(String jobId) {
    return List.of("scontrol", "--details", "show", "job", jobId);
  }

  /**
   * The variables by which srun asks for the GRES of one job or component. They are not options,
   * because newer versions of srun warn of {@code --gpus-per-socket}.
   */
  static Map<String, String> request(String jobId, String details) {
    boolean inJob = false;
    boolean gpus = false;
    List<String> others = new ArrayList<>();
    for (String line : details.split("\n", -1)) {
      String field = line.strip();
      if (line.startsWith("JobId=")) {
        inJob = line.startsWith("JobId=" + jobId + " ");
      } else if (inJob && field.startsWith("Nodes=") && field.contains(" GRES=")) {
        if (!listsGpu(field.substring(field.indexOf(" GRES=") + " GRES=".length()))) {
          return Map.of();
        }
        gpus = true;
      } else if (inJob && field.startsWith("TresPerNode=")) {
        // Such as gres:gpu:2,gres:nic:1. From 23.11 on, a slash follows "gres".
        for (String item : field.substring("TresPerNode=".length()).split(",", -1)) {
          if (Globs.matches(item, List.of("gres?*"))
              && !Globs.matches(item, List.of("gres?gpu", "gres?gpu:*", "gres?gpu=*"))) {
            others.add(item.substring("gres:".length()));
          }
        }
      }
    }
    Map<String, String> request = new HashMap<>();
    if (gpus) {
      request.put("SLURM_GPUS_PER_SOCKET", "1");
      if (!others.isEmpty()) {
        request.put("SLURM_GRES", String.join(",", others));
      }
    }
    return request;
  }

  /** Reads a list such as {@code gpu:a100:2(IDX:0,2),nic(CNT:1)}. */
  private static boolean listsGpu(String list) {
    for (String item : list.split(",", -1)) {
      if (item.startsWith("gpu:") || item.startsWith("gpu(")) {
        if (!item.contains(":0(") && !item.endsWith("(CNT:0)")) {
          return true;
        }
      }
    }
    return false;
  }
}
