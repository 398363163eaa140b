package dev.convene.runtime.job;

/** A job cannot be started as it was asked for, or cannot go on. */
public final class JobException extends Exception {
  private final transient Failure failure;

  public JobException(String message) {
    this(Failure.CANNOT, message);
  }

  public JobException(int status, String message) {
    this(new Failure.Unable(status, message));
  }

  public JobException(Failure failure) {
    super(failure.message());
    this.failure = failure;
  }

  public Failure failure() {
    return failure;
  }
}
