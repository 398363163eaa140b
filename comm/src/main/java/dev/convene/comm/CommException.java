package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/** Communication failed. The message names the ranks concerned by their ranks in the world. */
public final class CommException extends RuntimeException {
  /** Why it failed. */
  public enum Reason {
    /** A peer has died, has closed its world, or cannot be reached. */
    PEER_LOST,
    /** A message was longer than the receive's data, and was dropped. */
    TOO_LONG,
    /** Two ranks disagree on a message's type, or on a collective. */
    MISMATCH,
    /** A user's {@link Op} threw an exception. */
    OP_FAILED,
    /** The thread was interrupted, or the request was cancelled. */
    CANCELLED,
    /** The job could not be joined, left or extended. */
    LAUNCHER
  }

  private final Reason reason;

  CommException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Why it failed. */
  public Reason reason() {
    return reason;
  }
}
