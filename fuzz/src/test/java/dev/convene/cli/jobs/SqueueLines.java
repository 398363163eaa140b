package dev.convene.cli.jobs;

import dev.convene.fuzz.TextTarget;
import dev.convene.runtime.job.JobException;
import java.util.List;

/** A line of squeue. */
public final class SqueueLines implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of("12|11_1|0|root|RUNNING|1|a|None", "13|12+1|5|u|PENDING|0|n/a|a|b");
  }

  @Override
  public boolean read(String text) {
    SlurmJob job = SlurmJob.parse(text).orElse(null);
    try {
      if (job != null) {
        job.checkReachable();
      }
    } catch (JobException expected) {
      // The line is that of another user's job, or of one that does not run.
    }
    return job != null;
  }
}
