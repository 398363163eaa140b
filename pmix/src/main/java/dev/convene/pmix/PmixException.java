package dev.convene.pmix;

import dev.convene.pmix.data.Status;
import org.jspecify.annotations.Nullable;

/** A PMIx operation failed. */
public final class PmixException extends RuntimeException {
  private final int code;

  PmixException(Status status, String what) {
    this(status, what, null);
  }

  PmixException(Status status, String what, @Nullable Throwable cause) {
    super(what + ": " + status, cause);
    this.code = status.code();
  }

  /** Why it failed. */
  public Status status() {
    return new Status(code);
  }
}
