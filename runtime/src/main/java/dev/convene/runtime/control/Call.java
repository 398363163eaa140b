package dev.convene.runtime.control;

import dev.convene.runtime.console.Template;
import dev.convene.runtime.inspect.Errand;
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
public sealed interface Call {
  int tag();

  /** Run a job, which ends if the caller goes. */
  record Submit(int tag, JobSpec spec) implements Call {}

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
      implements Call {}

  record Cancel(int tag, Failure cause, Signal signal) implements Call {}

  record Forward(int tag, Signal signal) implements Call {}

  /** That piece of output has been dealt with. */
  record Consumed(int tag, long serial) implements Call {}

  record Input(int tag, byte[] bytes) implements Call {}

  record Look(int tag, int job, Errand errand) implements Call {}

  record Kill(int tag, int job, Signal signal, Optional<RankSet> ranks) implements Call {}

  /** Send a job's output and end, as for one that was submitted. */
  record Follow(int tag, int job) implements Call {}

  record Status(int tag) implements Call {}

  /** End all jobs and the pool. The connection closes when that is done. */
  record Stop(int tag) implements Call {}
}
