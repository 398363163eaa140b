package mpi;

/** An object that becomes null, in the sense of its {@code isNull()}, when it is freed. */
public interface Freeable {
  /** Frees the object. Calls that are under way with it continue. */
  void free() throws MPIException;
}
