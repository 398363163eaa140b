package mpi;

import java.util.Arrays;

/** A whole graph: the neighbours of all nodes in one list, and where each node's part ends. */
public final class GraphParms {
  private final int[] index;
  private final int[] edges;

  GraphParms(int[] index, int[] edges, int ranks) {
    if (index.length > ranks) {
      throw new MpiError(
          MPI.ERR_ARG, ranks + " ranks cannot fill a graph of " + index.length + " nodes");
    }
    int end = 0;
    for (int next : index) {
      if (next < end) {
        throw new MpiError(
            MPI.ERR_ARG, "the index must not fall, but has " + next + " after " + end);
      }
      end = next;
    }
    MpiError.checkLength(edges.length, end, "edges");
    this.index = index.clone();
    this.edges = Arrays.copyOf(edges, end);
    for (int node : this.edges) {
      MpiError.checkRank(node, index.length, MPI.ERR_TOPOLOGY);
    }
  }

  /** The number of nodes. */
  public int getIndexCount() {
    return index.length;
  }

  /** The number of neighbours that the nodes up to this one have in all. */
  public int getIndex(int i) {
    return index[i];
  }

  /** The length of the list of neighbours. */
  public int getEdgeCount() {
    return edges.length;
  }

  /** An entry of the list of neighbours. */
  public int getEdge(int i) {
    return edges[i];
  }

  int[] neighbors(int node) {
    return Arrays.copyOfRange(edges, node == 0 ? 0 : index[node - 1], index[node]);
  }
}
