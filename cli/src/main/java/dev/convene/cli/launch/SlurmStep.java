package dev.convene.cli.launch;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.text.Ranges;
import java.util.List;
import java.util.Map;

/**
 * Decides whether ranks run in a job step, where the user has not chosen a starter.
 *
 * <p>Slurm signals steps, and not the batch script's children. So even a job on the caller's own
 * host needs one. But a step inherits little from its caller. Ranks stay the caller's children
 * where a step would lose something: a terminal, open files, a CPU binding or a container.
 */
final class SlurmStep {
  private SlurmStep() {}

  static boolean isWanted(Caller caller, List<HostEntry> hosts) {
    Map<String, String> variables = caller.environment();
    if (!variables.containsKey("SLURM_JOB_ID")) {
      return false;
    } else if (hosts.size() != 1 || !Hosts.isOwn(hosts.getFirst().name(), caller.host())) {
      return true;
    }
    int script = Ranges.number(variables.getOrDefault("SLURM_TASK_PID", ""));
    return !variables.containsKey("SLURM_STEP_ID")
        && caller.descriptors().length == 0
        && !Invocation.readsTerminal()
        && Invocation.hasCpusAndMountsOf(script)
        && Invocation.findsProgram("srun", variables);
  }
}
