package mpi;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The edges that end and start at one rank. In a graph with no weights, each weighs 1. */
public final class DistGraphNeighbors {
  final int[] sources;
  final int[] destinations;
  private final int[] sourceWeights;
  private final int[] destinationWeights;
  private final boolean weighted;

  DistGraphNeighbors(
      int[] sources,
      int @Nullable [] sourceWeights,
      int[] destinations,
      int @Nullable [] destinationWeights) {
    this.sources = sources.clone();
    this.destinations = destinations.clone();
    this.sourceWeights = weights(sourceWeights, sources.length);
    this.destinationWeights = weights(destinationWeights, destinations.length);
    weighted = sourceWeights != null || destinationWeights != null;
  }

  /** The number of sources. */
  public int getInDegree() {
    return sources.length;
  }

  /** The number of destinations. */
  public int getOutDegree() {
    return destinations.length;
  }

  /** Whether the graph was made with weights. */
  public boolean isWeighted() {
    return weighted;
  }

  /** The rank at which an incoming edge starts. */
  public int getSource(int i) {
    return sources[i];
  }

  /** The weight of an incoming edge. */
  public int getSourceWeight(int i) {
    return sourceWeights[i];
  }

  /** The rank at which an outgoing edge ends. */
  public int getDestination(int i) {
    return destinations[i];
  }

  /** The weight of an outgoing edge. */
  public int getDestinationWeight(int i) {
    return destinationWeights[i];
  }

  void checkRanks(int size) {
    for (int[] ranks : List.of(sources, destinations)) {
      for (int rank : ranks) {
        if (rank != MPI.PROC_NULL) {
          MpiError.checkRank(rank, size, MPI.ERR_RANK);
        }
      }
    }
  }

  static int[] weights(int @Nullable [] given, int edges) {
    if (given == null) {
      return IntStream.range(0, edges).map(_ -> 1).toArray();
    }
    MpiError.checkLength(given.length, edges, "weights");
    return Arrays.copyOf(given, edges);
  }
}
