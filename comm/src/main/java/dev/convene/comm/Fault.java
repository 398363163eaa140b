package dev.convene.comm;

import dev.convene.comm.CommException.Reason;
import org.jspecify.annotations.Nullable;

/** A failure, from when the engine finds it until it is thrown in the thread that it concerns. */
record Fault(Reason reason, String message, @Nullable Throwable cause) {
  Fault(Reason reason, String message) {
    this(reason, message, null);
  }

  CommException toException() {
    return new CommException(reason, message, cause);
  }
}
