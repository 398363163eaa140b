package mpi;

import org.jspecify.annotations.Nullable;

/** The failure of an MPI call. */
public final class MPIException extends Exception {
  private final int errorClass;

  MPIException(int errorClass, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.errorClass = errorClass;
  }

  /** A failure of the program's own. Its class and code are 0. */
  public MPIException(String message) {
    this(MPI.SUCCESS, message, null);
  }

  /** A failure of the program's own. Its class and code are 0. */
  public MPIException(Throwable cause) {
    this(MPI.SUCCESS, cause.toString(), cause);
  }

  /** The same number as {@link #getErrorClass}. */
  public int getErrorCode() {
    return errorClass;
  }

  /** One of the {@code ERR_} constants of {@link MPI}. */
  public int getErrorClass() {
    return errorClass;
  }
}
