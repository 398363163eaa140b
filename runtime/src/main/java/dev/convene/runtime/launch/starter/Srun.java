package dev.convene.runtime.launch.starter;

import static java.util.stream.Collectors.joining;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.RemoteEnvironment;
import dev.convene.runtime.text.Globs;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts all Nodes as one step of the Slurm allocation, with one task on each host. Slurm then
 * accounts for all ranks, and can end them.
 */
record Srun(List<String> agent) implements Starter {
  /**
   * These variables describe the user's tasks. If srun saw them, it would give the step fewer
   * resources, or redirect its streams.
   */
  private static final List<String> FOR_RANKS =
      List.of(
          "*_CPUS_PER_TASK",
          "SLURM_TRES_PER_TASK",
          "SLURM_GPUS_PER_TASK",
          "SLURM_NTASKS_PER_*",
          "SLURM_DISTRIBUTION",
          "SLURM_HINT",
          "SLURM_EXACT",
          "SLURM_EXCLUSIVE",
          "SLURM_CPU_BIND*",
          "SLURM_HOSTFILE",
          "SLURM_STD*MODE",
          "SRUN_INPUT",
          "SRUN_OUTPUT",
          "SRUN_ERROR",
          "SLURM_UNBUFFEREDIO");

  @Override
  public boolean startsAll() {
    return true;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    List<String> words = new ArrayList<>(agent);
    words.addAll(
        List.of(
            "--mpi=none",
            "--cpu-bind=none",
            "--ntasks-per-node=1",
            "--whole",
            "--overlap",
            "--job-name=convene"));
    // Convene, not Slurm, decides what a lost host means for a job.
    words.addAll(List.of("--no-kill", "--kill-on-bad-exit=0", "--wait=0", "--input=all"));
    words.addAll(
        List.of(
            "--nodes=" + hosts.size(),
            "--ntasks=" + hosts.size(),
            "--nodelist=" + hosts.stream().map(HostEntry::name).collect(joining(","))));
    words.addAll(remote);
    return words;
  }

  @Override
  public Optional<String> cancellation(String stderr) {
    Matcher report =
        Pattern.compile("\\*\\*\\* (STEP \\S+ ON \\S+ CANCELLED .*) \\*\\*\\*").matcher(stderr);
    return report.find() ? Optional.of("Slurm says: " + report.group(1)) : Optional.empty();
  }

  @Override
  public boolean reportsEndedTask(List<String> stderr) {
    return stderr.stream().anyMatch(line -> line.matches("srun: error: \\S+: tasks? \\S+: .*"));
  }

  @Override
  public Map<String, String> environment(Map<String, String> inherited) {
    Map<String, String> variables = new LinkedHashMap<>(inherited);
    variables.keySet().removeIf(name -> Globs.matches(name, FOR_RANKS));
    // These describe this login. srun would pass them to each Node as if they were its host's.
    variables.keySet().removeIf(name -> Globs.matches(name, RemoteEnvironment.SESSION));
    // The same as --external-launcher, which Slurm before 23.11 would refuse.
    variables.put("SLURM_EXTERNAL_LAUNCHER", "1");
    return variables;
  }
}
