package dev.convene.runtime.core.head;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;

/** Is told, on the pool's thread, of what an event log records. No method may block. */
public interface PoolEvents {
  PoolEvents NONE = new PoolEvents() {};

  default void hostReady(String host) {}

  default void hostLost(String host, String reason) {}

  default void hostDraining(String host) {}

  default void hostDrained(String host) {}

  default void submitted(int job, JobSpec spec) {}

  /** A submitted or spawned job has been placed, and its ranks are being started. */
  default void started(int job, Placement placement) {}

  /** A signal is passed on to ranks. */
  default void signalled(int job, Signal signal, RankSet ranks) {}

  /** The job's ranks are told to end, with this signal. */
  default void stopping(int job, Signal signal, Failure cause) {}

  default void failed(int job, Failure failure) {}

  /** A notice to the job's user, such as of a stalled file or a rank that is left behind. */
  default void notice(int job, String text) {}

  /** An attempt has failed, and the job is to have its nth restart. */
  default void restarting(int job, int restart, Failure cause) {}

  default void ended(int job, JobResult result) {}
}
