package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The variables of a heterogeneous Slurm job. Each component has its own, whose names end in {@code
 * _HET_GROUP_n}. Those with no such ending describe only the first component.
 */
public final class HetJob {
  private static final String SIZE = "SLURM_HET_SIZE";
  private static final int MAX_COMPONENTS = 128;

  private HetJob() {}

  public static boolean isIn(Map<String, String> variables) {
    return variables.containsKey(SIZE);
  }

  /** The ending of the names of a component's variables. */
  public static String suffix(int group) {
    return "_HET_GROUP_" + group;
  }

  /** Each component's own variables, without the ending. Any other job has no components. */
  public static List<Map<String, String>> components(Map<String, String> variables)
      throws JobException {
    if (!isIn(variables)) {
      return List.of();
    }
    String text = variables.getOrDefault(SIZE, "");
    int size = Ranges.number(text);
    if (size < 1 || size > MAX_COMPONENTS) {
      throw new JobException(SIZE + " is " + RawText.quoted(text) + ", not a number of components");
    }
    List<Map<String, String>> components = new ArrayList<>();
    for (int group = 0; group < size; group++) {
      String suffix = suffix(group);
      Map<String, String> own = new HashMap<>();
      for (Map.Entry<String, String> variable : variables.entrySet()) {
        String name = variable.getKey();
        if (name.endsWith(suffix)) {
          own.put(name.substring(0, name.length() - suffix.length()), variable.getValue());
        }
      }
      if (own.getOrDefault("SLURM_JOB_NODELIST", "").isBlank()) {
        throw new JobException(
            SIZE + " is " + size + ", but SLURM_JOB_NODELIST" + suffix + " names no host");
      }
      components.add(own);
    }
    return components;
  }

  /** The variables that describe the hosts of all components, as srun gives them to its tasks. */
  public static Map<String, String> ofAllComponents(Map<String, String> variables) {
    Map<String, String> all = new HashMap<>();
    int hosts = 0;
    for (int group = 0; variables.containsKey("SLURM_JOB_NODELIST" + suffix(group)); group++) {
      for (String name :
          List.of("SLURM_JOB_NODELIST", "SLURM_JOB_CPUS_PER_NODE", "SLURM_TASKS_PER_NODE")) {
        String own = variables.get(name + suffix(group));
        if (own != null) {
          all.put(name, all.containsKey(name) ? all.get(name) + "," + own : own);
        }
      }
      hosts += Ranges.number(variables.getOrDefault("SLURM_JOB_NUM_NODES" + suffix(group), "0"));
      all.put("SLURM_NODELIST", all.getOrDefault("SLURM_JOB_NODELIST", ""));
      all.put("SLURM_JOB_NUM_NODES", String.valueOf(hosts));
    }
    return all;
  }
}
