package mpi;

import dev.convene.comm.Communicator;
import org.jspecify.annotations.Nullable;

/** A communicator with a graph that every rank knows, or with a distributed one. */
public final class GraphComm extends Intracomm {
  /** Null for a distributed graph. */
  private final @Nullable GraphParms graph;

  private final DistGraphNeighbors own;

  private GraphComm(
      Errhandler errhandler,
      @Nullable Communicator delegate,
      @Nullable GraphParms graph,
      DistGraphNeighbors own) {
    super(errhandler, delegate);
    this.graph = graph;
    this.own = own;
  }

  static GraphComm create(Intracomm parent, GraphParms graph) {
    Communicator first = Communicators.first(parent.intra(), graph.getIndexCount());
    int[] neighbors = first == null ? new int[0] : graph.neighbors(first.rank());
    return new GraphComm(
        parent.errhandler(),
        first,
        graph,
        new DistGraphNeighbors(neighbors, null, neighbors, null));
  }

  static GraphComm create(Intracomm parent, DistGraphNeighbors own) {
    own.checkRanks(parent.intra().size());
    return new GraphComm(parent.errhandler(), parent.intra().duplicate(), null, own);
  }

  @Override
  public GraphComm dup() throws MPIException {
    return (GraphComm) super.dup();
  }

  @Override
  public GraphComm iDup() throws MPIException {
    return (GraphComm) super.iDup();
  }

  @Override
  public GraphComm dupWithInfo(Info info) throws MPIException {
    return (GraphComm) super.dupWithInfo(info);
  }

  @Override
  public GraphComm clone() {
    return (GraphComm) super.clone();
  }

  /** {@code MPI_Graph_get}. */
  public GraphParms getDims() throws MPIException {
    return call(this::graph);
  }

  /** {@code MPI_Graph_neighbors}. */
  public int[] getNeighbors(int rank) throws MPIException {
    return call(() -> graph().neighbors(MpiError.checkRank(rank, intra().size(), MPI.ERR_RANK)));
  }

  /** {@code MPI_Dist_graph_neighbors}. */
  public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
    if (getTopology() != MPI.DIST_GRAPH) {
      throw failure(new MpiError(MPI.ERR_TOPOLOGY, "the graph is not a distributed one"));
    }
    return own;
  }

  /** This rank's rank in such a graph, or {@code MPI.UNDEFINED} if it would be left out. */
  public int map(int[] index, int[] edges) throws MPIException {
    GraphParms mapped = call(() -> new GraphParms(index, edges, intra().size()));
    return getRank() < mapped.getIndexCount() ? getRank() : MPI.UNDEFINED;
  }

  @Override
  GraphComm duplicate() {
    return new GraphComm(errhandler(), intra().duplicate(), graph, own);
  }

  @Override
  Neighborhood neighborhood() {
    return new Neighborhood(
        graph == null ? MPI.DIST_GRAPH : MPI.GRAPH, own.sources, own.destinations, null);
  }

  private GraphParms graph() {
    delegate();
    if (graph == null) {
      throw new MpiError(MPI.ERR_TOPOLOGY, "no rank knows the whole of a distributed graph");
    }
    return graph;
  }
}
