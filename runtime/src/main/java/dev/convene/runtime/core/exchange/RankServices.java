package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.TextFile;

/**
 * What the Node does for a running rank. As a reader of files, it resolves names from the rank's
 * starting directory.
 */
public interface RankServices extends TextFile.Reader {
  void removeAtEnd(Storage.Cleanup cleanup);

  /** Adds whole lines to the rank's output, unless too much of that is unread. */
  boolean print(StreamName stream, byte[] lines);

  /**
   * Whether the rank, which has just joined, is held for a debugger. If so, {@code resume} runs
   * when it is released.
   */
  boolean holds(Runnable resume);
}
