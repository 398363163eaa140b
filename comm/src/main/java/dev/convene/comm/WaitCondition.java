package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/** What a thread waits for. */
interface WaitCondition {
  boolean isMet();

  /** The peer to poll most often. */
  default @Nullable Peer awaitedPeer() {
    return null;
  }

  /** Looks for a reason why it can never be met. Called only once the wait is no longer brief. */
  default void checkForFailure(long now) {}
}
