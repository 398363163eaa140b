package mpi;

/** The version of the MPI Standard that the API follows. */
public final class Version {
  Version() {}

  /** The number before the point. */
  public int getVersion() {
    return MPI.VERSION;
  }

  /** The number after the point. */
  public int getSubVersion() {
    return MPI.SUBVERSION;
  }
}
