package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Subcommand;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.text.Ranges;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Decides whether ranks run in a job step, where the user has not chosen a starter.
 *
 * <p>Slurm signals steps, and not the batch script's children. So even a job on the caller's own
 * host needs one. But a step inherits little from its caller. Ranks stay the caller's children
 * where a step would lose something: a terminal, open files, a CPU binding or a container.
 */
final class SlurmStep {
  private SlurmStep() {}

  static boolean isWanted(CommandLine line, List<HostEntry> hosts, Consumer<String> warn) {
    Caller caller = line.caller();
    Map<String, String> variables = caller.environment();
    if (!variables.containsKey("SLURM_JOB_ID")) {
      return false;
    } else if (hosts.size() != 1
        || !Hosts.isOwn(hosts.getFirst().name(), caller.host())
        || line.all().has(Option.SRUN_ARGUMENTS)) {
      return true;
    } else if (variables.containsKey("SLURM_STEP_ID")
        // sbatch and salloc set this. A test suite that only imitates an allocation does not.
        || !variables.containsKey("SLURM_SUBMIT_HOST")
        || (line.subcommand() == Subcommand.RUN && Invocation.readsTerminal())) {
      return false;
    }
    Optional<String> obstacle = obstacle(line);
    obstacle.ifPresent(
        cause ->
            warn.accept(
                cause
                    + ", so the ranks run in no job step, and get only those of Slurm's signals"
                    + " that Convene gets; --starter slurm makes a step, and --starter ssh hides"
                    + " this warning"));
    return obstacle.isEmpty();
  }

  private static Optional<String> obstacle(CommandLine line) {
    Caller caller = line.caller();
    for (int descriptor : caller.descriptors()) {
      // salloc leaves a socket of its own open.
      if (line.subcommand() == Subcommand.RUN && !Invocation.isSocket(descriptor)) {
        return Optional.of("file descriptor " + descriptor + " is open");
      }
    }
    // salloc does not set it.
    String script = caller.environment().get("SLURM_TASK_PID");
    if (script != null && !Invocation.hasCpusAndMountsOf(Ranges.number(script))) {
      return Optional.of("Convene has other CPUs or mounts than the batch script");
    } else if (!Invocation.findsProgram("srun", caller.environment())) {
      return Optional.of("srun is not on PATH");
    }
    return Optional.empty();
  }
}
