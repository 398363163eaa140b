package dev.convene.runtime.client.control;

import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.Map;
import java.util.Optional;

/**
 * What a caller says to a pool. Its {@code tag} is the caller's own number for a job or a question.
 */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface ControlRequest {
  int tag();

  /** Run a job, which ends if the caller goes. */
  record Submit(int tag, JobSpec spec) implements ControlRequest {}

  /**
   * Run a job that outlives the caller, with its output in files. {@code stem} lacks the job's
   * number.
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

  /** That piece of output has been dealt with. */
  record Consumed(int tag, long serial) implements ControlRequest {}

  record Input(int tag, byte[] bytes) implements ControlRequest {}

  record Inspect(int tag, int job, InspectRequest inspectRequest) implements ControlRequest {}

  record Kill(int tag, int job, Signal signal, Optional<RankSet> ranks) implements ControlRequest {}

  /** Send a job's output and end, as for one that was submitted. */
  record Follow(int tag, int job) implements ControlRequest {}

  record Status(int tag) implements ControlRequest {}

  /** End all jobs and the pool. The connection closes when that is done. */
  record Stop(int tag) implements ControlRequest {}
}
