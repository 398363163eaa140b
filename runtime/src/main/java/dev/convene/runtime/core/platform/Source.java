package dev.convene.runtime.core.platform;

import org.jspecify.annotations.Nullable;

/** Bytes that are read only when there is room for them, so that a fast writer is made to wait. */
public interface Source {
  /** Calls {@code ready} whenever a read may yield something. */
  void watch(Runnable ready);

  /** Stops those calls, until the next {@link #watch}. */
  void pause();

  /**
   * Never blocks: gives the next bytes, an empty array if there are none yet, or null at the end.
   */
  byte @Nullable [] read();

  void close();
}
