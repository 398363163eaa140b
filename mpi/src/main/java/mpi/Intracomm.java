package mpi;

import dev.convene.comm.Communicator;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A communicator of one group. */
public class Intracomm extends Comm {
  Intracomm(Errhandler errhandler, @Nullable Communicator delegate) {
    super(errhandler, delegate);
  }

  @Override
  public Intracomm dup() throws MPIException {
    return (Intracomm) super.dup();
  }

  @Override
  public Intracomm iDup() throws MPIException {
    return (Intracomm) super.iDup();
  }

  @Override
  public Intracomm dupWithInfo(Info info) throws MPIException {
    return (Intracomm) super.dupWithInfo(info);
  }

  @Override
  public Intracomm clone() {
    return (Intracomm) super.clone();
  }

  /** {@code MPI_Comm_split}. The color {@code MPI.UNDEFINED} gives a null communicator. */
  public final Intracomm split(int color, int key) throws MPIException {
    return call(() -> new Intracomm(errhandler(), Communicators.split(intra(), color, key)));
  }

  /** {@code MPI_Comm_split_type}, for {@link #TYPE_SHARED} or {@code MPI.UNDEFINED}. */
  public final Intracomm splitType(int splitType, int key, Info info) throws MPIException {
    return call(
        () -> new Intracomm(errhandler(), Communicators.splitByType(intra(), splitType, key)));
  }

  /** {@code MPI_Comm_create}. A rank outside the group gets a null communicator. */
  public final Intracomm create(Group group) throws MPIException {
    return call(() -> new Intracomm(errhandler(), Communicators.create(intra(), group.members())));
  }

  /** {@code MPI_Comm_create_group}. */
  public final Intracomm createGroup(Group group, int tag) throws MPIException {
    return create(group);
  }

  /** {@code MPI_Cart_create}. The ranks keep their order. */
  public final CartComm createCart(int[] dims, boolean[] periods, boolean reorder)
      throws MPIException {
    return call(() -> CartComm.create(this, dims, periods));
  }

  /** {@code MPI_Graph_create}. The ranks keep their order. */
  public final GraphComm createGraph(int[] index, int[] edges, boolean reorder)
      throws MPIException {
    return call(() -> GraphComm.create(this, new GraphParms(index, edges, intra().size())));
  }

  /** {@code MPI_Dist_graph_create}. */
  public final GraphComm createDistGraph(
      int[] sources,
      int[] degrees,
      int[] destinations,
      int @Nullable [] weights,
      Info info,
      boolean reorder)
      throws MPIException {
    return call(
        () ->
            GraphComm.create(
                this, EdgeExchange.collect(intra(), sources, degrees, destinations, weights)));
  }

  /** {@code MPI_Dist_graph_create}, with no weights. */
  public final GraphComm createDistGraph(
      int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder)
      throws MPIException {
    return createDistGraph(sources, degrees, destinations, null, info, reorder);
  }

  /** {@code MPI_Dist_graph_create_adjacent}. */
  public final GraphComm createDistGraphAdjacent(
      int[] sources,
      int @Nullable [] sourceWeights,
      int[] destinations,
      int @Nullable [] destWeights,
      Info info,
      boolean reorder)
      throws MPIException {
    return call(
        () ->
            GraphComm.create(
                this, new DistGraphNeighbors(sources, sourceWeights, destinations, destWeights)));
  }

  /** {@code MPI_Dist_graph_create_adjacent}, with no weights. */
  public final GraphComm createDistGraphAdjacent(
      int[] sources, int[] destinations, Info info, boolean reorder) throws MPIException {
    return createDistGraphAdjacent(sources, null, destinations, null, info, reorder);
  }

  /** {@code MPI_Scan}. */
  public final void scan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).scan(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Iscan}. */
  public final Request iScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).scan(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Scan}, in place. */
  public final void scan(@Nullable Object buf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).scan(buf, buf, count, type, op));
  }

  /** {@code MPI_Iscan}, in place. */
  public final Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).scan(buf, buf, count, type, op));
  }

  /** {@code MPI_Exscan}. */
  public final void exScan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).exclusiveScan(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Iexscan}. */
  public final Request iExScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).exclusiveScan(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Exscan}, in place. */
  public final void exScan(@Nullable Object buf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).exclusiveScan(buf, buf, count, type, op));
  }

  /** {@code MPI_Iexscan}, in place. */
  public final Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).exclusiveScan(buf, buf, count, type, op));
  }

  /** {@code MPI_Open_port}. */
  public static String openPort() throws MPIException {
    return Errhandler.call(Ports::open);
  }

  /** As {@link #openPort()}. */
  public static String openPort(Info info) throws MPIException {
    return openPort();
  }

  /** {@code MPI_Close_port}. */
  public static void closePort(String name) throws MPIException {
    Errhandler.run(() -> Ports.close(name));
  }

  /** {@code MPI_Comm_accept}. */
  public final Intercomm accept(@Nullable String port, int root) throws MPIException {
    return call(() -> new Intercomm(errhandler(), Ports.accept(intra(), port, root)));
  }

  /** As {@link #accept(String, int)}. */
  public final Intercomm accept(@Nullable String port, Info info, int root) throws MPIException {
    return accept(port, root);
  }

  /** {@code MPI_Comm_connect}. It waits for an accept for as long as the port is open. */
  public final Intercomm connect(@Nullable String port, int root) throws MPIException {
    return call(() -> new Intercomm(errhandler(), Ports.connect(intra(), port, root)));
  }

  /** As {@link #connect(String, int)}. */
  public final Intercomm connect(@Nullable String port, Info info, int root) throws MPIException {
    return connect(port, root);
  }

  /** {@code MPI_Publish_name}, for all jobs of the pool. */
  public static void publishName(String service, String port) throws MPIException {
    Errhandler.run(() -> Ports.publish(service, port));
  }

  /** As {@link #publishName(String, String)}. */
  public static void publishName(String service, Info info, String port) throws MPIException {
    publishName(service, port);
  }

  /** {@code MPI_Unpublish_name}. */
  public static void unpublishName(String service, String port) throws MPIException {
    Errhandler.run(() -> Ports.unpublish(service));
  }

  /** As {@link #unpublishName(String, String)}. */
  public static void unpublishName(String service, Info info, String port) throws MPIException {
    unpublishName(service, port);
  }

  /** {@code MPI_Lookup_name}. */
  public static String lookupName(String service) throws MPIException {
    return Errhandler.call(() -> Ports.lookup(service));
  }

  /** As {@link #lookupName(String)}. */
  public static String lookupName(String service, Info info) throws MPIException {
    return lookupName(service);
  }

  /** {@code MPI_Comm_spawn}. The command {@code java} is this JVM's, with its class path. */
  public final Intercomm spawn(
      String command,
      String @Nullable [] argv,
      int maxprocs,
      Info info,
      int root,
      int @Nullable [] errcodes)
      throws MPIException {
    return spawnMultiple(
        new String[] {command},
        argv == null ? null : new String[][] {argv},
        new int[] {maxprocs},
        new Info[] {info},
        root,
        errcodes);
  }

  /** {@code MPI_Comm_spawn_multiple}. */
  public final Intercomm spawnMultiple(
      String[] commands,
      String @Nullable [][] argv,
      int[] maxprocs,
      Info[] info,
      int root,
      int @Nullable [] errcodes)
      throws MPIException {
    return call(
        () ->
            new Intercomm(
                errhandler(),
                Spawner.spawn(
                    intra(),
                    root,
                    () -> Spawner.programs(commands, argv, maxprocs, info),
                    errcodes)));
  }

  @Override
  Intracomm duplicate() {
    return new Intracomm(errhandler(), intra().duplicate());
  }

  /** Gives a predefined communicator its ranks, once this process has joined the job. */
  final void open(Communicator communicator, String name) {
    communicator.setName(name);
    bind(communicator);
  }
}
