package dev.convene.cli.jobs;

import static java.util.stream.Collectors.joining;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Invocation;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A line of squeue.
 *
 * @param number its SLURM_JOB_ID, which is also what srun takes
 * @param id as users see it: {@code 123}, an array's task {@code 123_4}, or a heterogeneous job's
 *     component {@code 123+1}
 * @param hasScript whether sbatch has made it, and not salloc or srun
 * @param host where its script runs, or else where salloc or srun was run
 */
record SlurmJob(
    String number,
    String id,
    String userId,
    String user,
    String state,
    boolean hasScript,
    String host,
    String reason) {
  /** The fields in the components' order. A width of 0 cuts nothing off. */
  static final String FORMAT =
      "JobID:0|,JobArrayID:0|,UserID:0|,UserName:0|,State:0|,BatchFlag:0|,BatchHost:0|,Reason:0";

  private static final int MAX_NAMED = 8;

  /** Empty for any other line, such as a warning. */
  static Optional<SlurmJob> parse(String line) {
    String[] f = line.split("\\|", 8);
    return f.length < 8 || !f[0].matches("\\d+")
        ? Optional.empty()
        : Optional.of(new SlurmJob(f[0], f[1], f[2], f[3], f[4], !f[5].equals("0"), f[6], f[7]));
  }

  /**
   * The job that an id means, if Slurm knows one. For an array, that is its only running task. For
   * any component of a heterogeneous job, it is the first, which runs the script.
   */
  static Optional<SlurmJob> find(String id, SlurmCommands slurm) throws JobException {
    List<SlurmJob> listed = slurm.squeue(before("+", id));
    if (listed.isEmpty()
        || (id.contains("+") && listed.stream().noneMatch(job -> job.id.equals(id)))) {
      return Optional.empty();
    } else if (listed.getFirst().isHeterogeneous()) {
      String leader = before("+", listed.getFirst().id);
      return (leader.equals(before("+", id)) ? listed : slurm.squeue(leader))
          .stream().filter(job -> job.number.equals(leader)).findFirst();
    }
    List<SlurmJob> running = listed.stream().filter(SlurmJob::isRunning).toList();
    if (running.size() > 1 && running.getFirst().isOwn()) {
      String tasks = running.stream().limit(MAX_NAMED).map(SlurmJob::id).collect(joining(", "));
      throw new JobException(
          "say which task of the array: " + tasks + (running.size() > MAX_NAMED ? ", ..." : ""));
    }
    return Optional.of((running.isEmpty() ? listed : running).getFirst());
  }

  boolean isHeterogeneous() {
    return id.contains("+");
  }

  boolean isRunning() {
    return state.equals("RUNNING");
  }

  /** Fails unless a step of this user can start in the job. */
  void checkReachable() throws JobException {
    if (!isOwn()) {
      throw new JobException(
          this + " belongs to " + user + ", and only that user can look into it");
    } else if (state.equals("PENDING")) {
      throw new JobException(this + " has not started: it is pending (" + reason + ")");
    } else if (!isRunning()) {
      throw new JobException(
          this + " is not running: its state is " + state.toLowerCase(Locale.ROOT));
    }
  }

  @Override
  public String toString() {
    return "Slurm job " + id;
  }

  private boolean isOwn() {
    return userId.equals(Integer.toUnsignedString(Invocation.user()));
  }

  private static String before(String separator, String text) {
    return text.contains(separator) ? text.substring(0, text.indexOf(separator)) : text;
  }
}
