package dev.convene.cli.jobs;

import dev.convene.cli.launch.StarterOptions;
import dev.convene.runtime.client.control.RelayServer;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.command.CommandOutput;
import dev.convene.runtime.text.Globs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs squeue and srun for a job that the user has named. Their options are those of Slurm 22.05 to
 * 25.11.
 *
 * @param environment the caller's
 */
record SlurmCommands(Map<String, String> environment) {
  /** These would filter squeue's list, or give srun the options of the caller's own allocation. */
  private static final List<String> OPTIONS = List.of("SLURM*", "_SLURM*", "SQUEUE_*", "SRUN_*");

  /** These say which cluster is meant, and how to reach it. */
  private static final List<String> ACCESS =
      List.of("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_SACK_*");

  /**
   * The jobs of this id, in any state: none, one, an array's tasks, or a heterogeneous job's
   * components. It fails if Slurm cannot be asked.
   */
  List<SlurmJob> squeue(String id) throws JobException {
    List<String> command =
        List.of(
            "squeue",
            "--noheader",
            "--all",
            "--array",
            "--states=all",
            "--jobs=" + id,
            "--Format=" + SlurmJob.FORMAT);
    try {
      String text = CommandOutput.of(command, variables());
      return text.lines().flatMap(line -> SlurmJob.parse(line).stream()).toList();
    } catch (IOException e) {
      String reason = String.valueOf(e.getMessage());
      if (reason.contains("Invalid job id")) {
        return List.of();
      }
      throw new JobException(reason);
    }
  }

  /**
   * Starts a relay on the host of the job's script, or else on the job's first host. The step
   * reserves nothing, so it neither waits for the job's own steps nor delays them.
   */
  Process startRelay(SlurmJob job) throws JobException {
    List<String> command = new ArrayList<>(List.of("srun", "--jobid=" + job.number()));
    if (job.isHeterogeneous()) {
      command.add("--het-group=0");
    }
    command.add(job.hasScript() ? "--nodelist=" + job.host() : "--relative=0");
    command.addAll(List.of("--nodes=1", "--ntasks=1", "--overlap", "--mem=0", "--gres=none"));
    command.addAll(List.of("--mpi=none", "--job-name=convene-inspect"));
    // This login's directory and TMPDIR may not exist there.
    command.addAll(List.of("--chdir=/", "--export=NONE"));
    command.addAll(List.of(StarterOptions.launcher(), RelayServer.FLAG, job.number()));
    Map<String, String> variables = variables();
    // Without it, srun would add the site's defaults for a new job.
    variables.put("SLURM_JOB_ID", job.number());
    try {
      return CommandOutput.start(CommandOutput.builder(command, variables));
    } catch (IOException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  private Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(environment);
    variables
        .keySet()
        .removeIf(name -> Globs.matches(name, OPTIONS) && !Globs.matches(name, ACCESS));
    return variables;
  }
}
