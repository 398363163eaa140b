package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.TextFile;

/**
 * What the Node does for a running rank. As a reader, it gives files as seen from where the rank
 * started.
 */
public interface RankServices extends TextFile.Reader {
  void removeAtEnd(Storage.Cleanup cleanup);

  /** Adds whole lines to the rank's output, unless too much of that is unread. */
  boolean print(StreamName stream, byte[] lines);

  /** Whether the rank, which has just joined, is not to be served until {@code resume} is run. */
  boolean holds(Runnable resume);
}
