package dev.convene.runtime.core.exchange;

import dev.convene.runtime.job.Failure;

/** Whoever acts on what the Exchange learns of a job. */
public interface JobReporter {
  void failed(Failure failure);

  void notice(String text);
}
