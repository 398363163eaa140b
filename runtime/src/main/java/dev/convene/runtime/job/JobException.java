package dev.convene.runtime.job;

/** A job cannot be started as it was asked for, or cannot go on. */
public final class JobException extends Exception {
  private final transient Failure failure;

  /** An exception with the status {@link Failure#CANNOT}. */
  public JobException(String message) {
    this(Failure.CANNOT, message);
  }

  /** An exception with this exit status. */
  public JobException(int status, String message) {
    this(new Failure.Unable(status, message));
  }

  /** An exception with this failure's status and message. */
  public JobException(Failure failure) {
    super(failure.message());
    this.failure = failure;
  }

  /** The cause, with the exit status that the command gives for it. */
  public Failure failure() {
    return failure;
  }
}
