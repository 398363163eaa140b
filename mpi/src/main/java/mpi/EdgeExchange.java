package mpi;

import dev.convene.comm.Communicator;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings each edge of a distributed graph, which any rank may name, to the ranks at its ends. */
final class EdgeExchange {
  // An end of an edge travels as three ints: one of these, the rank at the other end, the weight.
  private static final int INCOMING = 0;
  private static final int OUTGOING = 1;
  private static final int INTS = 3;

  private EdgeExchange() {}

  static DistGraphNeighbors collect(
      Communicator comm, int[] sources, int[] degrees, int[] destinations, int @Nullable [] given) {
    MpiError.checkLength(degrees.length, sources.length, "degrees");
    int edges = Arrays.stream(degrees, 0, sources.length).map(MpiError::checkCount).sum();
    MpiError.checkLength(destinations.length, edges, "destinations");
    int[] weights = DistGraphNeighbors.weights(given, edges);

    List<IntStream.Builder> ends = Stream.generate(IntStream::builder).limit(comm.size()).toList();
    int[] outCounts = new int[comm.size()];
    for (int node = 0, edge = 0; node < sources.length; node++) {
      int from = MpiError.checkRank(sources[node], comm.size(), MPI.ERR_RANK);
      for (int i = 0; i < degrees[node]; i++, edge++) {
        int to = MpiError.checkRank(destinations[edge], comm.size(), MPI.ERR_RANK);
        ends.get(from).add(OUTGOING).add(to).accept(weights[edge]);
        ends.get(to).add(INCOMING).add(from).accept(weights[edge]);
        outCounts[from] += INTS;
        outCounts[to] += INTS;
      }
    }
    int[] inCounts = new int[comm.size()];
    comm.allToAll(outCounts, inCounts);
    int[] own = new int[Arrays.stream(inCounts).sum()];
    comm.allToAll(
        ends.stream().flatMapToInt(IntStream.Builder::build).toArray(), outCounts, own, inCounts);
    return new DistGraphNeighbors(
        column(own, INCOMING, 1),
        given == null ? null : column(own, INCOMING, 2),
        column(own, OUTGOING, 1),
        given == null ? null : column(own, OUTGOING, 2));
  }

  private static int[] column(int[] ends, int direction, int column) {
    return IntStream.range(0, ends.length / INTS)
        .filter(end -> ends[INTS * end] == direction)
        .map(end -> ends[INTS * end + column])
        .toArray();
  }
}
