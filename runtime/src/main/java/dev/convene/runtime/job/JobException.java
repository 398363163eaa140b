package dev.convene.runtime.job;

import static java.util.Objects.requireNonNull;

/** A job cannot be started as it was asked for. */
public final class JobException extends Exception {
  private final int status;

  public JobException(String message) {
    this(Failure.CANNOT, message);
  }

  public JobException(int status, String message) {
    super(message);
    this.status = status;
  }

  public Failure failure() {
    return new Failure.Unable(status, requireNonNull(getMessage()));
  }
}
