package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.WorkerThreads;
import dev.convene.runtime.os.command.CommandOutput;
import dev.convene.runtime.plan.RemoteEnvironment;
import dev.convene.runtime.plan.SlurmVariables;
import dev.convene.runtime.plan.hosts.Allocation;
import dev.convene.runtime.plan.hosts.HetJob;
import dev.convene.runtime.text.Globs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts all Nodes as one step of the Slurm allocation, with one task on each host. Slurm then
 * accounts for all ranks, and can end them.
 *
 * @param groups in a heterogeneous job, the component of each host, by the host's name
 * @param gres the variables that ask for the step's generic resources
 */
record Srun(
    List<String> agent,
    boolean heterogeneous,
    Map<String, Integer> groups,
    Map<String, String> gres)
    implements Starter {
  /**
   * These variables describe the user's tasks. If srun saw them, it would give the step fewer
   * resources, or redirect its streams. A last star also covers the ending for a component.
   */
  private static final List<String> FOR_RANKS =
      List.of(
          "SLURM_CPUS_PER_*",
          "SRUN_CPUS_PER_TASK*",
          "SLURM_TRES_*",
          "SLURM_GPUS*",
          "SLURM_GPU_BIND*",
          "SLURM_MEM_PER_*",
          "SLURM_GRES*",
          "SLURM_STEP_GRES",
          "SLURM_NTASKS_PER_*",
          "SLURM_DIST*",
          "SLURM_HOSTFILE",
          "SLURM_ARBITRARY_NODELIST*",
          "SLURM_HINT*",
          "SLURM_EXACT*",
          "SLURM_EXCLUSIVE*",
          "SLURM_CPU_BIND*",
          "SLURM_MEM_BIND*",
          "SLURM_EXPORT_ENV",
          "SLURM_BCAST*",
          "SLURM_SRUN_MULTI",
          "SLURM_LABELIO*",
          "SLURM_STD*MODE*",
          "SRUN_INPUT",
          "SRUN_OUTPUT",
          "SRUN_ERROR",
          "SLURM_UNBUFFEREDIO*");

  Srun(List<String> agent, boolean heterogeneous) {
    this(agent, heterogeneous, Map.of(), Map.of());
  }

  @Override
  public boolean startsAll() {
    return true;
  }

  /** Of a step's components, only the one that reads srun's stdin first would get it. */
  @Override
  public boolean carriesStdin() {
    return !heterogeneous;
  }

  @Override
  public Starter resolve(Map<String, String> inherited) throws JobException {
    Map<String, Integer> groupOfHost = new HashMap<>();
    List<List<HostEntry>> components = Allocation.components(inherited);
    for (int group = 0; group < components.size(); group++) {
      for (HostEntry host : components.get(group)) {
        groupOfHost.putIfAbsent(host.name(), group);
      }
    }
    return new Srun(agent, heterogeneous, groupOfHost, gres(inherited, components.size()));
  }

  private Map<String, String> gres(Map<String, String> inherited, int components)
      throws JobException {
    String job = inherited.get(SlurmVariables.JOB_ID);
    if (job == null || !StepGres.hasGpus(inherited) || StepGres.isChosenIn(agent)) {
      return Map.of();
    }
    String details;
    try {
      List<String> query = StepGres.query(job);
      WorkerThreads.waitsFor(query.getFirst());
      details = CommandOutput.of(query, inherited);
    } catch (IOException e) {
      throw new JobException(
          "cannot look up the allocation's GPUs: "
              + e.getMessage()
              + "; --srun-args can name them, as with --gres=gpu:4");
    }
    if (!heterogeneous) {
      return StepGres.request(job, details);
    }
    Map<String, String> all = new HashMap<>();
    for (int group = 0; group < components; group++) {
      String suffix = HetJob.suffix(group);
      StepGres.request(inherited.getOrDefault(SlurmVariables.JOB_ID + suffix, ""), details)
          .forEach((name, value) -> all.put(name + suffix, value));
    }
    return all;
  }

  @Override
  public List<String> command(List<HostEntry> hosts, List<String> remote) {
    Map<Integer, List<String>> byGroup = new TreeMap<>();
    for (HostEntry host : hosts) {
      byGroup
          .computeIfAbsent(groups.getOrDefault(host.name(), 0), _ -> new ArrayList<>())
          .add(host.name());
    }
    List<String> words = new ArrayList<>();
    for (Map.Entry<Integer, List<String>> group : byGroup.entrySet()) {
      words.add(words.isEmpty() ? agent.getFirst() : ":");
      words.addAll(agent.subList(1, agent.size()));
      if (heterogeneous) {
        words.add("--het-group=" + group.getKey());
      }
      addOptions(group.getValue(), words);
      words.addAll(remote);
    }
    return words;
  }

  private static void addOptions(List<String> hosts, List<String> words) {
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
            "--nodelist=" + String.join(",", hosts)));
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
    variables.putAll(gres);
    // The same as --external-launcher, which Slurm before 23.11 would refuse.
    variables.put("SLURM_EXTERNAL_LAUNCHER", "1");
    return variables;
  }
}
