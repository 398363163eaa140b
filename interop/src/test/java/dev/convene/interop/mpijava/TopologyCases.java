package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;

import java.nio.IntBuffer;
import java.util.List;
import mpi.CartComm;
import mpi.CartParms;
import mpi.Comm;
import mpi.Datatype;
import mpi.DistGraphNeighbors;
import mpi.GraphComm;
import mpi.MPI;
import mpi.MPIException;
import mpi.ShiftParms;

/** Grids and graphs, and the collectives between their neighbours. */
final class TopologyCases {
  private static final int NONE = MPI.PROC_NULL;

  private TopologyCases() {}

  static void run() throws MPIException {
    grid(COMM_WORLD.getRank());
    graph(COMM_WORLD.getRank());
    distributedGraph(COMM_WORLD.getRank(), COMM_WORLD.getSize());
    same(COMM_WORLD.getTopology(), MPI.UNDEFINED, "no topology");
    failing(
        MPI.ERR_TOPOLOGY,
        "no topology",
        () -> COMM_WORLD.neighborAllGather(new int[1], 1, INT, new int[1], 1, INT));
  }

  /** Two rows that wrap, so that both neighbours of a rank in that dimension are one rank. */
  private static void grid(int rank) throws MPIException {
    int[] dims = {0, 2, 0};
    CartComm.createDims(24, dims);
    same(dims, new int[] {4, 2, 3}, "dimensions");
    failing(MPI.ERR_DIMS, "7 ranks", () -> CartComm.createDims(7, new int[] {2, 0}));
    boolean[] periods = {true, false};
    failing(MPI.ERR_ARG, "[2, 3]", () -> COMM_WORLD.createCart(new int[] {2, 3}, periods, false));

    CartComm first = COMM_WORLD.createCart(new int[] {2, 2}, periods, true);
    same(first.isNull(), rank == 4, "a rank outside the grid");
    if (first.isNull()) {
      return;
    }
    CartComm grid = first.dup();
    first.free();
    CartParms shape = grid.getTopo();
    same(
        List.of(grid.getTopology(), shape.getDimCount(), shape.getPeriod(0), shape.getCoord(1)),
        List.of(MPI.CART, 2, true, rank % 2),
        "the duplicate's shape");
    same(grid.getCoords(2), new int[] {1, 0}, "coordinates");
    same(grid.getRank(new int[] {-1, 1}), 3, "a coordinate wraps");
    failing(MPI.ERR_ARG, "outside", () -> grid.getRank(new int[] {0, 2}));
    same(grid.map(new int[] {3}, new boolean[1]), rank < 3 ? rank : MPI.UNDEFINED, "map");
    int left = rank % 2 == 1 ? rank - 1 : NONE;
    int right = rank % 2 == 0 ? rank + 1 : NONE;
    ShiftParms shift = grid.shift(1, 1);
    same(List.of(shift.getRankSource(), shift.getRankDest()), List.of(left, right), "shift");
    CartComm column = grid.sub(new boolean[] {true, false});
    same(CommunicatorCases.worldRanks(column), new int[] {rank % 2, rank % 2 + 2}, "a column");
    exchange(grid, 4, new int[] {rank ^ 2, rank ^ 2, left, right}, new int[] {1, 0, 3, 2});
  }

  /** A star around rank 0. */
  private static void graph(int rank) throws MPIException {
    GraphComm star = COMM_WORLD.createGraph(new int[] {2, 3, 4}, new int[] {2, 1, 0, 0}, false);
    same(star.isNull(), rank > 2, "a rank outside the graph");
    if (star.isNull()) {
      return;
    }
    same(
        List.of(star.getTopology(), star.getDims().getEdgeCount(), star.getDims().getIndex(1)),
        List.of(MPI.GRAPH, 4, 3),
        "the graph");
    same(star.dup().getNeighbors(0), new int[] {2, 1}, "neighbours");
    failing(MPI.ERR_TOPOLOGY, "distributed", star::getDistGraphNeighbors);
    int[] neighbors = star.getNeighbors(rank);
    exchange(star, neighbors.length, neighbors, rank == 0 ? new int[2] : new int[] {2 - rank});
  }

  /** A ring with one direction. */
  private static void distributedGraph(int rank, int size) throws MPIException {
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;
    // Rank 3 names all of the edges.
    int named = rank == 3 ? size : 0;
    GraphComm ring =
        COMM_WORLD.createDistGraph(
            ints(named, r -> r),
            ints(named, _ -> 1),
            ints(named, r -> (r + 1) % size),
            ints(named, r -> 100 + r),
            MPI.INFO_NULL,
            false);
    DistGraphNeighbors own = ring.getDistGraphNeighbors();
    same(
        List.of(own.getInDegree(), own.getSource(0), own.getSourceWeight(0)),
        List.of(1, previous, 100 + previous),
        "the incoming edge");
    same(
        List.of(own.getOutDegree(), own.getDestination(0), own.getDestinationWeight(0)),
        List.of(1, next, 100 + rank),
        "the outgoing edge");
    exchange(ring, 1, new int[] {previous}, new int[1]);

    GraphComm twice =
        COMM_WORLD.createDistGraphAdjacent(
            new int[] {previous, previous}, new int[] {next, next}, MPI.INFO_NULL, false);
    same(twice.getTopology(), MPI.DIST_GRAPH, "topology");
    check(own.isWeighted() && !twice.getDistGraphNeighbors().isWeighted(), "weights");
    exchange(twice, 2, new int[] {previous, previous}, new int[] {0, 1});
  }

  /**
   * Makes each neighbourhood collective.
   *
   * @param theirBlocks for each source, the index of the block that it sends to this rank
   */
  private static void exchange(Comm comm, int degree, int[] sources, int[] theirBlocks)
      throws MPIException {
    int rank = comm.getRank();
    int[] ones = ints(degree, _ -> 1);
    int[] rising = ints(degree, i -> i);
    int[] falling = ints(degree, i -> degree - 1 - i);
    int[] firsts = ints(degree, i -> sources[i] == NONE ? Variant.UNSET : 10 * sources[i]);
    int[] blocks = ints(degree, i -> firsts[i] + (sources[i] == NONE ? 0 : theirBlocks[i]));
    for (Variant way : Variant.all()) {
      Datatype type = way.type();
      IntBuffer sent = way.of(ints(degree, i -> 10 * rank + i));
      IntBuffer a = way.unset(degree);
      way.call(
          () -> comm.neighborAllGather(sent, 1, type, a, 1, type),
          () -> comm.iNeighborAllGather(sent, 1, type, a, 1, type));
      way.expect(a, firsts, "neighborAllGather");
      IntBuffer b = way.unset(degree);
      way.call(
          () -> comm.neighborAllGatherv(sent, 1, type, b, ones, falling, type),
          () -> comm.iNeighborAllGatherv(sent, 1, type, b, ones, falling, type));
      way.expect(b, ints(degree, i -> firsts[falling[i]]), "neighborAllGatherv");
      IntBuffer c = way.unset(degree);
      way.call(
          () -> comm.neighborAllToAll(sent, 1, type, c, 1, type),
          () -> comm.iNeighborAllToAll(sent, 1, type, c, 1, type));
      way.expect(c, blocks, "neighborAllToAll");
      IntBuffer d = way.unset(degree);
      way.call(
          () -> comm.neighborAllToAllv(sent, ones, rising, type, d, ones, falling, type),
          () -> comm.iNeighborAllToAllv(sent, ones, rising, type, d, ones, falling, type));
      way.expect(d, ints(degree, i -> blocks[falling[i]]), "neighborAllToAllv");
    }
  }
}
