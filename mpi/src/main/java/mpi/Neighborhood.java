package mpi;

import dev.convene.comm.CartesianGrid;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A rank's partners in a topology, in the order of their blocks.
 *
 * @param topology {@code MPI.CART}, {@code MPI.GRAPH} or {@code MPI.DIST_GRAPH}
 * @param grid null unless the topology is Cartesian
 */
@SuppressWarnings("ArrayRecordComponent")
record Neighborhood(int topology, int[] sources, int[] destinations, @Nullable CartesianGrid grid) {
  static Neighborhood of(CartesianGrid grid) {
    int[] neighbors = new int[2 * grid.dimensions().length];
    Arrays.setAll(neighbors, i -> grid.shift(i / 2, i % 2 == 0 ? -1 : 1).destination());
    return new Neighborhood(MPI.CART, neighbors, neighbors, grid);
  }
}
