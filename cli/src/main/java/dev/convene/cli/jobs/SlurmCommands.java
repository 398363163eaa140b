package dev.convene.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.StarterOptions;
import dev.convene.runtime.client.control.RelayServer;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Globs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Runs squeue and srun for a job that the user has named. Their options are those of Slurm 22.05 to
 * 25.11.
 *
 * @param environment the caller's
 */
record SlurmCommands(Map<String, String> environment) {
  private static final int SQUEUE_SECONDS = 30;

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
    Process squeue = start(builder(command).redirectErrorStream(true));
    CompletableFuture<String> output = new CompletableFuture<>();
    Threads.PROCESS.start("squeue", () -> output.complete(outputOf(squeue)));
    if (squeue.onExit().completeOnTimeout(squeue, SQUEUE_SECONDS, SECONDS).join().isAlive()) {
      squeue.destroyForcibly();
      throw new JobException("squeue has not answered in " + SQUEUE_SECONDS + " s");
    }
    String text = output.join();
    if (squeue.exitValue() != 0 && !text.contains("Invalid job id")) {
      throw new JobException(
          RawText.printable(
              text.lines().reduce((_, last) -> last).orElse("squeue has failed with no message")));
    }
    return text.lines().flatMap(line -> SlurmJob.parse(line).stream()).toList();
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
    ProcessBuilder srun = builder(command);
    // Without it, srun would add the site's defaults for a new job.
    srun.environment().put("SLURM_JOB_ID", job.number());
    return start(srun);
  }

  private ProcessBuilder builder(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> variables = builder.environment();
    // Slurm's commands may need the LD_LIBRARY_PATH that this process has dropped.
    variables.putAll(environment);
    variables
        .keySet()
        .removeIf(name -> Globs.matches(name, OPTIONS) && !Globs.matches(name, ACCESS));
    return builder;
  }

  private static Process start(ProcessBuilder builder) throws JobException {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new JobException("cannot run " + builder.command().getFirst() + "; is it on PATH?");
    }
  }

  private static String outputOf(Process process) {
    try {
      return new String(process.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException killed) {
      return "";
    }
  }
}
