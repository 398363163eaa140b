package mpi;

/** The two partners of a shift. Past the edge of the grid, one is {@code MPI.PROC_NULL}. */
public final class ShiftParms {
  private final int source;
  private final int destination;

  ShiftParms(int source, int destination) {
    this.source = source;
    this.destination = destination;
  }

  /** The rank to receive from. */
  public int getRankSource() {
    return source;
  }

  /** The rank to send to. */
  public int getRankDest() {
    return destination;
  }
}
