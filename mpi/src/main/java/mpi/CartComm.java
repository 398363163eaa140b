package mpi;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks lie on a grid, with the last coordinate changing fastest. */
public final class CartComm extends Intracomm {
  private final @Nullable CartesianGrid grid;
  private final @Nullable Neighborhood neighborhood;

  private CartComm(Errhandler errhandler, @Nullable CartesianGrid grid) {
    super(errhandler, grid == null ? null : grid.communicator());
    this.grid = grid;
    neighborhood = grid == null ? null : Neighborhood.of(grid);
  }

  static CartComm create(Intracomm parent, int[] dims, boolean[] periods) {
    MpiError.checkLength(periods.length, dims.length, "periods");
    int ranks = ranksOf(dims, parent.intra().size());
    try (Communicator first = Communicators.first(parent.intra(), ranks)) {
      return new CartComm(
          parent.errhandler(),
          first == null ? null : first.cartesian(dims, Arrays.copyOf(periods, dims.length)));
    }
  }

  @Override
  public CartComm dup() throws MPIException {
    return (CartComm) super.dup();
  }

  @Override
  public CartComm iDup() throws MPIException {
    return (CartComm) super.iDup();
  }

  @Override
  public CartComm dupWithInfo(Info info) throws MPIException {
    return (CartComm) super.dupWithInfo(info);
  }

  @Override
  public CartComm clone() {
    return (CartComm) super.clone();
  }

  /** {@code MPI_Dims_create}. It replaces each 0 in the array. */
  public static void createDims(int nnodes, int[] dims) throws MPIException {
    Errhandler.run(
        () -> {
          try {
            System.arraycopy(CartesianGrid.dimensions(nnodes, dims), 0, dims, 0, dims.length);
          } catch (IllegalArgumentException e) {
            throw new MpiError(MPI.ERR_DIMS, String.valueOf(e.getMessage()));
          }
        });
  }

  /** {@code MPI_Cart_get}. */
  public CartParms getTopo() throws MPIException {
    return call(() -> new CartParms(grid().dimensions(), grid().periodic(), grid().coordinates()));
  }

  /** {@code MPI_Cart_rank}. */
  public int getRank(int[] coords) throws MPIException {
    return call(
        () -> {
          MpiError.checkLength(coords.length, dimensions(), "coordinates");
          int rank = grid().rankAt(Arrays.copyOf(coords, dimensions()));
          if (rank == MPI.PROC_NULL) {
            throw new MpiError(MPI.ERR_ARG, Arrays.toString(coords) + " is outside the grid");
          }
          return rank;
        });
  }

  /** {@code MPI_Cart_coords}. */
  public int[] getCoords(int rank) throws MPIException {
    return call(() -> grid().coordinates(MpiError.checkRank(rank, intra().size(), MPI.ERR_RANK)));
  }

  /** {@code MPI_Cart_shift}. */
  public ShiftParms shift(int direction, int disp) throws MPIException {
    return call(
        () -> {
          if (direction < 0 || direction >= dimensions()) {
            throw new MpiError(MPI.ERR_DIMS, "the grid has no dimension " + direction);
          }
          CartesianGrid.Shift shift = grid().shift(direction, disp);
          return new ShiftParms(shift.source(), shift.destination());
        });
  }

  /** {@code MPI_Cart_sub}. */
  public CartComm sub(boolean[] remainDims) throws MPIException {
    return call(
        () -> {
          MpiError.checkLength(remainDims.length, dimensions(), "flags");
          return new CartComm(errhandler(), grid().sub(Arrays.copyOf(remainDims, dimensions())));
        });
  }

  /** This rank's rank in such a grid, or {@code MPI.UNDEFINED} if it would be left out. */
  public int map(int[] dims, boolean[] periods) throws MPIException {
    return getRank() < call(() -> ranksOf(dims, intra().size())) ? getRank() : MPI.UNDEFINED;
  }

  @Override
  CartComm duplicate() {
    return new CartComm(errhandler(), grid().duplicate());
  }

  @Override
  @Nullable Neighborhood neighborhood() {
    return neighborhood;
  }

  private CartesianGrid grid() {
    delegate();
    return requireNonNull(grid);
  }

  private int dimensions() {
    return grid().dimensions().length;
  }

  private static int ranksOf(int[] dims, int available) {
    long ranks = 1;
    for (int length : dims) {
      ranks *= length;
      if (length < 1 || ranks > available) {
        throw new MpiError(
            length < 1 ? MPI.ERR_DIMS : MPI.ERR_ARG,
            available + " ranks cannot fill a grid of " + Arrays.toString(dims));
      }
    }
    return (int) ranks;
  }
}
