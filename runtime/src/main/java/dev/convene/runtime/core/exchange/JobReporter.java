package dev.convene.runtime.core.exchange;

import dev.convene.runtime.job.Failure;

/** Receives the failures and notices that the Exchange finds for a job. */
public interface JobReporter {
  void failed(Failure failure);

  void notice(String text);
}
