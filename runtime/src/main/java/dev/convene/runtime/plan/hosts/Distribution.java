package dev.convene.runtime.plan.hosts;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** The {@code --distribution} of sbatch or salloc, which says how srun deals tasks to hosts. */
public final class Distribution {
  /** These all mean that hosts are filled in order. */
  private static final List<String> BLOCK = List.of("", "*", "block", "pack", "nopack");

  private Distribution() {}

  /**
   * Whether ranks go to the hosts in turn. {@code warn} is told of a distribution that Convene does
   * not follow.
   *
   * @param programs how many programs the job has
   */
  public static boolean isCyclic(Map<String, String> variables, int programs, Consumer<String> warn)
      throws JobException {
    // Within a job step, the variable describes that step's tasks.
    if (!variables.containsKey("SLURM_JOB_ID") || variables.containsKey("SLURM_STEP_ID")) {
      return false;
    }
    List<Map<String, String>> components = HetJob.components(variables);
    List<String> methods = new ArrayList<>();
    for (Map<String, String> own : components.isEmpty() ? List.of(variables) : components) {
      // The first part is the one for hosts, as in cyclic:block,Pack.
      String text = own.getOrDefault("SLURM_DISTRIBUTION", "").toLowerCase(Locale.ROOT);
      String method = text.replace(',', ':').split(":", -1)[0];
      if (!BLOCK.contains(method)) {
        methods.add(method);
      }
    }
    // A job has one mapping, and goes through components one by one only with a program for each.
    if (methods.equals(Collections.nCopies(components.isEmpty() ? 1 : programs, "cyclic"))
        && (components.isEmpty() || components.size() == programs)) {
      return true;
    } else if (!methods.isEmpty()) {
      warn.accept(
          "Slurm's distribution "
              + RawText.quoted(methods.getFirst())
              + (components.isEmpty() ? "" : " for a component")
              + " is not applied, so hosts are filled in order; see --map-by and --rankfile");
    }
    return false;
  }
}
