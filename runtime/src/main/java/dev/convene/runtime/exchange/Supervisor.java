package dev.convene.runtime.exchange;

import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.platform.Storage;

/** Whoever owns a job's processes, and acts on what the Exchange learns of them. */
public interface Supervisor {
  void aborted(int rank, int code, String reason);

  /** A rank has ended, and others wait for it in a fence that now can never complete. */
  void deserted(int rank, boolean joined, RankSet waiting);

  /** A rank's library cannot be served. It must be ended, because a refused libpmix hangs. */
  void refused(int rank, String reason);

  /** A rank wants something removed when the job ends. */
  void adopt(Storage.Litter litter);

  void notice(String text);
}
