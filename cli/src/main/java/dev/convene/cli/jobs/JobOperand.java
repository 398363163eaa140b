package dev.convene.cli.jobs;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.control.InspectablePool;
import dev.convene.runtime.client.control.RelayClient;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.job.JobException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The JOB of {@code ps}, {@code top} and {@code why}, which may be in a Slurm job:
 *
 * <pre>
 * 123          the job with this id on this host, or else the only one in Slurm job 123
 * 123/7529.2   that job in Slurm job 123
 * 123/         Slurm job 123, with no job named
 * </pre>
 *
 * <p>A Slurm job's pools are looked for on this host, where salloc runs its command. If there is
 * none, a relay in a step of the Slurm job serves them until {@link #close}.
 */
final class JobOperand implements AutoCloseable {
  private static final Pattern IN_SLURM = Pattern.compile("([1-9]\\d{0,8}(?:[_+]\\d{1,9})?)(/.*)?");

  private final List<String> operands;
  private final SlurmCommands slurm;

  /** Empty unless the operand is meant for Slurm. */
  private final String slurmId;

  /** What follows the Slurm id: nothing, or a slash and perhaps a job's id. */
  private final String rest;

  private @Nullable RelayClient relay;

  JobOperand(CommandLine line) {
    operands = line.operands();
    slurm = new SlurmCommands(line.caller().environment());
    Matcher parts = IN_SLURM.matcher(operands.size() == 1 ? operands.getFirst() : "");
    boolean inSlurm =
        parts.matches() && (parts.group(2) != null || !RunningPools.exists(parts.group(1)));
    slurmId = inSlurm ? parts.group(1) : "";
    rest = inSlurm ? operands.getFirst().substring(slurmId.length()) : "";
  }

  /** Whether a job is named, and not just the place where jobs run. */
  boolean namesJob() {
    return !operands.isEmpty() && !rest.equals("/");
  }

  /** All jobs of that place. */
  JobSearch all() throws JobException {
    return slurmId.isEmpty() ? JobSearch.everywhere() : search(slurmJob());
  }

  /** The job that is named, or else the only one. */
  FoundJob job() throws JobException {
    if (slurmId.isEmpty()) {
      return JobSearch.find(operands);
    }
    SlurmJob job = slurmJob();
    if (rest.length() > 1) {
      String id = rest.substring(1);
      String absent =
          "%s has no job %s; 'convene ps %s' lists them"
              .formatted(job, RawText.quoted(id), prefix(job));
      return JobSearch.named(prefix(job) + id, pools(job), absent);
    }
    return search(job)
        .only(
            job.hasScript()
                ? "Convene runs no job in %s on %s, the host of its script"
                    .formatted(job, job.host())
                : "Convene runs no job in %s on this host or on its first host; it was allocated from %s"
                    .formatted(job, job.host()));
  }

  /** Fails if the relay has ended before its Slurm job, so that nothing is known of the jobs. */
  void checkConnected() throws JobException {
    Optional<JobException> loss = relay == null ? Optional.empty() : relay.loss();
    if (loss.isPresent() && SlurmJob.find(slurmId, slurm).filter(SlurmJob::isRunning).isPresent()) {
      throw loss.get();
    }
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.close();
    }
  }

  private SlurmJob slurmJob() throws JobException {
    Optional<SlurmJob> job;
    try {
      job = SlurmJob.find(slurmId, slurm);
    } catch (JobException e) {
      throw notFound(e.failure().message());
    }
    job.orElseThrow(() -> notFound("Slurm has no job " + slurmId + "; it may have ended"))
        .checkReachable();
    return job.get();
  }

  /** A bare number may have been meant as a job of this host. */
  private JobException notFound(String reason) {
    return new JobException(rest.isEmpty() ? JobSearch.absent(slurmId) + "\n" + reason : reason);
  }

  private JobSearch search(SlurmJob job) throws JobException {
    JobSearch search = JobSearch.in(pools(job));
    // A search skips a pool whose connection has ended.
    checkConnected();
    return search;
  }

  private Map<String, InspectablePool> pools(SlurmJob job) throws JobException {
    Map<String, ? extends InspectablePool> found = RunningPools.ofSlurmJob(job.number());
    if (found.isEmpty()) {
      relay = new RelayClient(job.toString(), slurm.startRelay(job));
      found = relay.pools();
    }
    Map<String, InspectablePool> pools = new LinkedHashMap<>();
    found.forEach((name, pool) -> pools.put(prefix(job) + name, pool));
    return pools;
  }

  private static String prefix(SlurmJob job) {
    return job.id() + "/";
  }
}
