package dev.convene.runtime.client.control;

import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A message from a client to a pool. The client chooses a new {@code tag} for each job or question,
 * and later messages about that job repeat it.
 */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface ControlRequest {
  int tag();

  /** Run a job, which ends if the connection ends. */
  record Submit(int tag, JobSpec spec) implements ControlRequest {}

  /**
   * Run a job that outlives the client, with its output in files. The names of its stdout and
   * stderr files are {@code stem}, the job's number, and {@code .out} or {@code .err}.
   */
  record Detach(
      int tag,
      JobSpec spec,
      Template lineTag,
      boolean stamped,
      Map<StreamName, Template> files,
      String stem)
      implements ControlRequest {}

  record Cancel(int tag, Failure cause, Signal signal) implements ControlRequest {}

  record SendSignal(int tag, Signal signal) implements ControlRequest {}

  /** Slurm has signalled the client, which is in the Slurm job with this id. */
  record SlurmSignal(int tag, String slurmJob, Signal signal) implements ControlRequest {}

  /** The client has written the output with this serial number, so its window is free. */
  record Consumed(int tag, long serial) implements ControlRequest {}

  /** The next bytes of the job's stdin. None means its end. */
  record Input(int tag, byte[] bytes) implements ControlRequest {}

  record Inspect(int tag, int job, InspectRequest request) implements ControlRequest {}

  record Kill(int tag, int job, Signal signal, Optional<RankSet> ranks) implements ControlRequest {}

  /** Send a job's output and result, as for a job that was submitted. */
  record Follow(int tag, int job) implements ControlRequest {}

  /** Answer with a detached job's result, once it has ended. */
  record Wait(int tag, int job) implements ControlRequest {}

  record Status(int tag) implements ControlRequest {}

  record Grow(int tag, List<HostEntry> hosts) implements ControlRequest {}

  record Drain(int tag, List<String> hosts) implements ControlRequest {}

  /** Answer at once, as a sign of life. */
  record Ping(int tag) implements ControlRequest {}

  /** End all jobs and the pool. The connection closes when that is done. */
  record Stop(int tag) implements ControlRequest {}
}
