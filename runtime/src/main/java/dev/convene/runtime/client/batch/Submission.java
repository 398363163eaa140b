package dev.convene.runtime.client.batch;

import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;

/** What one job of a batch asks for. */
public record Submission(JobSpec spec, OutputStyle style) {
  /** Gives a job's words their meaning. It is called on the reader thread. */
  public interface Parser {
    Submission parse(BatchJob job) throws JobException;
  }
}
