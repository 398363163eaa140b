package dev.convene.runtime.exchange;

import dev.convene.runtime.job.Failure;

/** Whoever acts on what the Exchange learns of a job. */
public interface Supervisor {
  void failed(Failure failure);

  void notice(String text);
}
