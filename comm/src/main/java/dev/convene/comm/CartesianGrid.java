package dev.convene.comm;

import static dev.convene.comm.PointToPoint.NO_RANK;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A communicator whose ranks lie on a grid, in row-major order: the last coordinate changes
 * fastest. {@link Communicator#cartesian} creates it.
 *
 * <pre>{@code
 * CartesianGrid grid = world.cartesian(new int[2], new boolean[2]);
 * grid.neighborExchange(edges, halos); // up, down, left, right
 * }</pre>
 */
public final class CartesianGrid implements AutoCloseable {
  /** The two partners of a shift. Past the edge of the grid, one is {@code NO_RANK}. */
  public record Shift(int source, int destination) {}

  private final Communicator communicator;
  private final int[] dimensions;
  private final boolean[] periodic;

  /** For each dimension, the lower neighbour and then the upper one. */
  private final int[] neighbors;

  CartesianGrid(Communicator communicator, int[] dimensions, boolean[] periodic) {
    this.communicator = communicator;
    this.dimensions = dimensions;
    this.periodic = periodic;
    neighbors = new int[2 * dimensions.length];
    Arrays.setAll(neighbors, i -> neighbor(i / 2, i % 2 == 0 ? -1 : 1));
  }

  /**
   * The lengths of a grid of this many ranks. Each 0 in {@code fixed} is replaced, by numbers that
   * are as close to each other as they can be, with the largest first.
   */
  public static int[] dimensions(int size, int[] fixed) {
    return GridDimensions.choose(size, fixed);
  }

  /** The communicator of the grid's ranks, for all other calls. */
  public Communicator communicator() {
    return communicator;
  }

  /** The number of ranks along each dimension. */
  public int[] dimensions() {
    return dimensions.clone();
  }

  /** Whether each dimension wraps around. */
  public boolean[] periodic() {
    return periodic.clone();
  }

  /** This rank's coordinates. */
  public int[] coordinates() {
    return coordinates(communicator.rank());
  }

  public int[] coordinates(int rank) {
    int rest = communicator.peers.checkRank(rank, "rank");
    int[] coordinates = new int[dimensions.length];
    for (int dimension = dimensions.length - 1; dimension >= 0; dimension--) {
      coordinates[dimension] = rest % dimensions[dimension];
      rest /= dimensions[dimension];
    }
    return coordinates;
  }

  /** The rank at these coordinates, which wrap if periodic. Outside the grid, {@code NO_RANK}. */
  public int rankAt(int... coordinates) {
    checkOneForEachDimension(coordinates.length, dimensions, "a coordinate");
    int rank = 0;
    for (int dimension = 0; dimension < dimensions.length; dimension++) {
      int wrapped = Math.floorMod(coordinates[dimension], dimensions[dimension]);
      if (wrapped != coordinates[dimension] && !periodic[dimension]) {
        return NO_RANK;
      }
      rank = rank * dimensions[dimension] + wrapped;
    }
    return rank;
  }

  /** The ranks to receive from and to send to, so that data moves this far along a dimension. */
  public Shift shift(int dimension, int distance) {
    Objects.checkIndex(dimension, dimensions.length);
    return new Shift(neighbor(dimension, -(long) distance), neighbor(dimension, distance));
  }

  /**
   * Sends a block to each neighbour, and receives one from each. Both arrays have two entries for
   * each dimension: for the lower neighbour, and then for the upper one. An entry with no neighbour
   * is not used, and may be null. All ranks must call it.
   */
  public void neighborExchange(@Nullable Object[] outgoing, @Nullable Object[] incoming) {
    try (IntraPlanner planner = communicator.blocking(ApiCall.NEIGHBOR_EXCHANGE)) {
      planner.exchange(neighbors, outgoing, neighbors, incoming, true);
    }
  }

  /** Starts a {@link #neighborExchange}. */
  public Request neighborExchangeAsync(@Nullable Object[] outgoing, @Nullable Object[] incoming) {
    return communicator.start(
        ApiCall.NEIGHBOR_EXCHANGE_ASYNC,
        planner ->
            ((IntraPlanner) planner).exchange(neighbors, outgoing, neighbors, incoming, true));
  }

  /**
   * The grid of the ranks that differ from this one only in the kept dimensions, such as its row.
   * All ranks must call it.
   */
  public CartesianGrid sub(boolean[] keep) {
    checkOneForEachDimension(keep.length, dimensions, "a flag");
    int[] own = coordinates();
    int[] members =
        IntStream.range(0, communicator.size())
            .filter(rank -> differsOnlyIn(keep, own, coordinates(rank)))
            .toArray();
    int[] kept = IntStream.range(0, keep.length).filter(dimension -> keep[dimension]).toArray();
    boolean[] keptPeriodic = new boolean[kept.length];
    for (int i = 0; i < kept.length; i++) {
      keptPeriodic[i] = periodic[kept[i]];
    }
    return new CartesianGrid(
        communicator.createAgreed(ApiCall.SUB_GRID, digest(dimensions, keep), members),
        Arrays.stream(kept).map(dimension -> dimensions[dimension]).toArray(),
        keptPeriodic);
  }

  /** The same grid on a {@link Communicator#duplicate}. All ranks must call it, but none blocks. */
  public CartesianGrid duplicate() {
    return new CartesianGrid(communicator.duplicate(), dimensions, periodic);
  }

  /** Closes the grid's communicator. */
  @Override
  public void close() {
    communicator.close();
  }

  static CartesianGrid create(Communicator parent, int[] fixed, boolean[] periodic) {
    checkOneForEachDimension(periodic.length, fixed, "a flag");
    int[] dimensions = dimensions(parent.size(), fixed);
    int[] all = IntStream.range(0, parent.size()).toArray();
    return new CartesianGrid(
        parent.createAgreed(ApiCall.CARTESIAN, digest(dimensions, periodic), all),
        dimensions,
        periodic.clone());
  }

  private int neighbor(int dimension, long distance) {
    int[] coordinates = coordinates();
    long moved = coordinates[dimension] + distance;
    coordinates[dimension] = Math.floorMod(moved, dimensions[dimension]);
    return periodic[dimension] || coordinates[dimension] == moved ? rankAt(coordinates) : NO_RANK;
  }

  private static boolean differsOnlyIn(boolean[] kept, int[] one, int[] other) {
    return IntStream.range(0, kept.length).allMatch(i -> kept[i] || one[i] == other[i]);
  }

  private static int digest(int[] lengths, boolean[] flags) {
    int hash = 0;
    for (int i = 0; i < lengths.length; i++) {
      hash = CollectiveSignature.digest(hash, 2L * lengths[i] + (flags[i] ? 1 : 0));
    }
    return hash;
  }

  private static void checkOneForEachDimension(int given, int[] dimensions, String what) {
    if (given != dimensions.length) {
      throw new IllegalArgumentException(
          "there must be %s for each of %d dimensions, not %d"
              .formatted(what, dimensions.length, given));
    }
  }
}
