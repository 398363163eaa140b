package dev.convene.runtime.exchange;

import dev.convene.runtime.hosts.TextFile;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.platform.Storage;

/**
 * What the Node does for a running rank. As a reader, it gives files as seen from where the rank
 * started.
 */
public interface Warden extends TextFile.Reader {
  void removeAtEnd(Storage.Litter litter);

  /** Adds whole lines to the rank's output, unless too much of that is unread. */
  boolean print(StreamName stream, byte[] lines);

  /** Whether the rank, which has just joined, is not to be served until {@code resume} is run. */
  boolean holds(Runnable resume);
}
