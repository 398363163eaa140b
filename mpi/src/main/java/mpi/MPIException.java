package mpi;

/** The failure of an MPI call. */
public final class MPIException extends Exception {
  /** An error with this message. */
  public MPIException(String message) {
    super(message);
  }
}
