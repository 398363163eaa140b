package mpi;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.Collectives;
import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import java.nio.Buffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import mpi.Messages.Mode;
import org.jspecify.annotations.Nullable;

/**
 * A communicator.
 *
 * <p>A buffer argument is a primitive array or a {@code java.nio} buffer. A buffer is used from its
 * index 0, whatever its position and limit: {@code MPI.slice} gives a later start. An argument that
 * MPI ignores on a rank may be null there.
 */
public abstract class Comm implements Freeable, Cloneable {
  /** For {@link Intracomm#splitType}: the ranks of one host. */
  public static final int TYPE_SHARED = 0;

  private final Attributes attributes = new Attributes(Attributes.OF_COMMUNICATORS);

  /** Null in a null communicator. */
  private @Nullable Collectives delegate;

  private @Nullable Messages messages;
  private Errhandler errhandler;
  private Map<String, String> hints = Map.of();
  private @Nullable Request creation;

  Comm(Errhandler errhandler, @Nullable Collectives delegate) {
    this.errhandler = errhandler;
    bind(delegate);
  }

  /** {@code MPI_Comm_size}. */
  public final int getSize() throws MPIException {
    try {
      return delegate().size();
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Comm_rank}. */
  public final int getRank() throws MPIException {
    try {
      return delegate().rank();
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Comm_group}. */
  public final Group getGroup() throws MPIException {
    return call(() -> new Group(delegate().group()));
  }

  /** {@code MPI_Comm_test_inter}. */
  public final boolean isInter() throws MPIException {
    return call(() -> delegate() instanceof InterCommunicator);
  }

  /** {@code MPI.CART}, {@code MPI.GRAPH}, {@code MPI.DIST_GRAPH} or {@code MPI.UNDEFINED}. */
  public final int getTopology() throws MPIException {
    call(this::delegate);
    Neighborhood neighborhood = neighborhood();
    return neighborhood == null ? MPI.UNDEFINED : neighborhood.topology();
  }

  /** {@code MPI.IDENT}, {@code MPI.CONGRUENT}, {@code MPI.SIMILAR} or {@code MPI.UNEQUAL}. */
  public static int compare(Comm comm1, Comm comm2) throws MPIException {
    return comm1.call(() -> Communicators.compare(comm1.delegate(), comm2.delegate()));
  }

  /** {@code MPI_Comm_dup}. */
  public Comm dup() throws MPIException {
    return call(
        () -> {
          Comm duplicate = duplicate();
          attributes.copyTo(duplicate.attributes);
          duplicate.hints = hints;
          return duplicate;
        });
  }

  /** {@code MPI_Comm_idup}. The request is the duplicate's {@link #getRequest}. */
  public Comm iDup() throws MPIException {
    Comm duplicate = dup();
    duplicate.creation = new Request(Pending.done(this));
    return duplicate;
  }

  /** {@code MPI_Comm_dup_with_info}. */
  public Comm dupWithInfo(Info info) throws MPIException {
    Comm duplicate = dup();
    duplicate.hints = Info.hints(info);
    return duplicate;
  }

  /** As {@link #dup}, with an unchecked exception. */
  @Override
  public Comm clone() {
    try {
      return dup();
    } catch (MPIException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** The request of the {@link #iDup} that made this communicator, or else null. */
  public final @Nullable Request getRequest() {
    return creation;
  }

  /** {@code MPI_Intercomm_create}. This communicator is the one that holds both leaders. */
  public final Intercomm createIntercomm(Comm localComm, int localLeader, int remoteLeader, int tag)
      throws MPIException {
    return localComm.call(
        () ->
            new Intercomm(
                localComm.errhandler,
                Communicators.connect(localComm.intra(), localLeader, this, remoteLeader, tag)));
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public final void free() throws MPIException {
    run(
        () -> {
          if (this == MPI.COMM_WORLD || this == MPI.COMM_SELF) {
            throw new MpiError(MPI.ERR_COMM, delegate().name() + " cannot be freed");
          }
          delegate().close();
          bind(null);
        });
  }

  /** {@code MPI_Comm_disconnect}. */
  public final void disconnect() throws MPIException {
    run(
        () -> {
          DetachedSends.awaitOn(this);
          delegate().barrier();
        });
    free();
  }

  /** Whether this rank is no member, or has freed it. */
  public final boolean isNull() {
    return delegate == null;
  }

  /** Ends the whole job, with this exit status. */
  public final void abort(int errorcode) throws MPIException {
    run(() -> Communicator.world().abort(errorcode, "the program called abort"));
  }

  /** {@code MPI_Comm_set_errhandler}. New communicators inherit the handler. */
  public final void setErrhandler(Errhandler errhandler) throws MPIException {
    call(this::delegate);
    this.errhandler = requireNonNull(errhandler);
  }

  /** {@code MPI_Comm_get_errhandler}. */
  public final Errhandler getErrhandler() throws MPIException {
    call(this::delegate);
    return errhandler;
  }

  /** Ends the job if errors are fatal, and otherwise returns. */
  public void callErrhandler(int errorCode) throws MPIException {
    if (getErrhandler().isFatal()) {
      throw failure(new MpiError(errorCode, "the program called the error handler"));
    }
  }

  /** {@code MPI_Comm_set_name}. */
  public final void setName(String name) throws MPIException {
    run(() -> delegate().setName(name));
  }

  /** {@code MPI_Comm_get_name}. */
  public final String getName() throws MPIException {
    return call(() -> delegate().name());
  }

  /** Stores hints for {@link #getInfo}. None changes what the communicator does. */
  public final void setInfo(Info info) throws MPIException {
    Map<String, String> all = new LinkedHashMap<>(Info.hints(getInfo()));
    all.putAll(Info.hints(info));
    hints = all;
  }

  /** {@code MPI_Comm_get_info}. */
  public final Info getInfo() throws MPIException {
    call(this::delegate);
    return new Info(hints, false);
  }

  /** {@code MPI_Comm_create_keyval}. A duplicate inherits the key's attribute. */
  public static int createKeyval() throws MPIException {
    return Errhandler.call(Attributes.OF_COMMUNICATORS::create);
  }

  /** {@code MPI_Comm_free_keyval}. */
  public static void freeKeyval(int keyval) throws MPIException {
    Errhandler.run(() -> Attributes.OF_COMMUNICATORS.free(keyval));
  }

  /** {@code MPI_Comm_set_attr}. */
  public final void setAttr(int keyval, @Nullable Object value) throws MPIException {
    run(() -> attributes().set(keyval, value));
  }

  /** The value of an attribute, or null if it is not set. A predefined one is an Integer. */
  public final @Nullable Object getAttr(int keyval) throws MPIException {
    return this.<@Nullable Object>call(
        () -> {
          Attributes own = attributes();
          Integer predefined = JobFacts.attribute(keyval);
          return predefined != null ? predefined : own.get(keyval);
        });
  }

  /** {@code MPI_Comm_delete_attr}. */
  public final void deleteAttr(int keyval) throws MPIException {
    run(() -> attributes().delete(keyval));
  }

  // The most frequent calls catch by themselves, since a lambda is slow until it is compiled.

  /** {@code MPI_Send}. */
  public final void send(@Nullable Object buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    try {
      messages().send(Mode.STANDARD, new Items(buf, count, type), dest, tag);
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Isend}. */
  public final Request iSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    try {
      return new Request(
          messages().startSend(Mode.STANDARD, new Items(buf, count, type), dest, tag));
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Send_init}. */
  public final Prequest sendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () -> messages().persistentSend(Mode.STANDARD, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Bsend}. */
  public final void bSend(@Nullable Object buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    run(() -> messages().send(Mode.BUFFERED, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Ibsend}. */
  public final Request ibSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () ->
            new Request(
                messages().startSend(Mode.BUFFERED, new Items(buf, count, type), dest, tag)));
  }

  /** {@code MPI_Bsend_init}. */
  public final Prequest bSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () -> messages().persistentSend(Mode.BUFFERED, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Ssend}. */
  public final void sSend(@Nullable Object buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    run(() -> messages().send(Mode.SYNCHRONOUS, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Issend}. */
  public final Request isSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () ->
            new Request(
                messages().startSend(Mode.SYNCHRONOUS, new Items(buf, count, type), dest, tag)));
  }

  /** {@code MPI_Ssend_init}. */
  public final Prequest sSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () -> messages().persistentSend(Mode.SYNCHRONOUS, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Rsend}. */
  public final void rSend(@Nullable Object buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    run(() -> messages().send(Mode.STANDARD, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Irsend}. */
  public final Request irSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () ->
            new Request(
                messages().startSend(Mode.STANDARD, new Items(buf, count, type), dest, tag)));
  }

  /** {@code MPI_Rsend_init}. */
  public final Prequest rSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag)
      throws MPIException {
    return call(
        () -> messages().persistentSend(Mode.STANDARD, new Items(buf, count, type), dest, tag));
  }

  /** {@code MPI_Recv}. */
  public final Status recv(@Nullable Object buf, int count, Datatype type, int source, int tag)
      throws MPIException {
    try {
      return messages().receive(new Items(buf, count, type), source, tag);
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Irecv}. */
  public final Request iRecv(@Nullable Buffer buf, int count, Datatype type, int source, int tag)
      throws MPIException {
    try {
      return new Request(messages().startReceive(new Items(buf, count, type), source, tag));
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Recv_init}. */
  public final Prequest recvInit(
      @Nullable Buffer buf, int count, Datatype type, int source, int tag) throws MPIException {
    return call(() -> messages().persistentReceive(new Items(buf, count, type), source, tag));
  }

  /** {@code MPI_Sendrecv}. */
  public final Status sendRecv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      int dest,
      int sendtag,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int source,
      int recvtag)
      throws MPIException {
    try {
      Items sent = new Items(sendbuf, sendcount, sendtype);
      Items received = new Items(recvbuf, recvcount, recvtype);
      return messages().sendReceive(sent, dest, sendtag, received, source, recvtag);
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** {@code MPI_Sendrecv_replace}. */
  public final Status sendRecvReplace(
      @Nullable Object buf,
      int count,
      Datatype type,
      int dest,
      int sendtag,
      int source,
      int recvtag)
      throws MPIException {
    return sendRecv(buf, count, type, dest, sendtag, buf, count, type, source, recvtag);
  }

  /** {@code MPI_Probe}. */
  public final Status probe(int source, int tag) throws MPIException {
    return call(() -> messages().probe(source, tag));
  }

  /** {@code MPI_Iprobe}. Returns null if no such message is here. */
  public final @Nullable Status iProbe(int source, int tag) throws MPIException {
    return this.<@Nullable Status>call(() -> messages().tryProbe(source, tag));
  }

  /** {@code MPI_Pack}. Returns the position after the packed items. */
  public final int pack(
      @Nullable Object inbuf, int incount, Datatype type, byte[] outbuf, int position)
      throws MPIException {
    return call(() -> Packing.pack(new Items(inbuf, incount, type), outbuf, position));
  }

  /** {@code MPI_Unpack}. Returns the position after the unpacked items. */
  public final int unpack(
      byte[] inbuf, int position, @Nullable Object outbuf, int outcount, Datatype type)
      throws MPIException {
    return call(() -> Packing.unpack(inbuf, position, new Items(outbuf, outcount, type)));
  }

  /** {@code MPI_Pack_size}, in bytes. */
  public final int packSize(int incount, Datatype type) throws MPIException {
    return call(() -> Packing.size(incount, type));
  }

  /** {@code MPI_Barrier}. */
  public final void barrier() throws MPIException {
    run(() -> movement(true).barrier());
  }

  /** {@code MPI_Ibarrier}. */
  public final Request iBarrier() throws MPIException {
    return call(() -> movement(false).barrier());
  }

  /** {@code MPI_Bcast}. */
  public final void bcast(@Nullable Object buf, int count, Datatype type, int root)
      throws MPIException {
    run(() -> movement(true).broadcast(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Ibcast}. */
  public final Request iBcast(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return call(() -> movement(false).broadcast(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Gather}. */
  public final void gather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            movement(true)
                .gather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Igather}. */
  public final Request iGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .gather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Gather}, in place: the root passes all blocks, and any other rank its own. */
  public final void gather(@Nullable Object buf, int count, Datatype type, int root)
      throws MPIException {
    run(() -> movement(true).gatherInPlace(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Igather}, in place: the root passes all blocks, and any other rank its own. */
  public final Request iGather(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return call(() -> movement(false).gatherInPlace(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Gatherv}. */
  public final void gatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            movement(true)
                .gather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype),
                    root));
  }

  /** {@code MPI_Igatherv}. */
  public final Request iGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .gather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype),
                    root));
  }

  /** {@code MPI_Gatherv}, in place, for the root. */
  public final void gatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root)
      throws MPIException {
    run(() -> movement(true).gather(null, Blocks.of(recvbuf, recvcounts, displs, recvtype), root));
  }

  /** {@code MPI_Igatherv}, in place, for the root. */
  public final Request iGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root)
      throws MPIException {
    return call(
        () -> movement(false).gather(null, Blocks.of(recvbuf, recvcounts, displs, recvtype), root));
  }

  /** {@code MPI_Gatherv}, for a rank other than the root. */
  public final void gatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root)
      throws MPIException {
    run(
        () ->
            movement(true).gather(new Argument(sendbuf, sendcount, sendtype), Blocks.ABSENT, root));
  }

  /** {@code MPI_Igatherv}, for a rank other than the root. */
  public final Request iGatherv(
      @Nullable Buffer sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
    return call(
        () ->
            movement(false)
                .gather(new Argument(sendbuf, sendcount, sendtype), Blocks.ABSENT, root));
  }

  /** {@code MPI_Scatter}. */
  public final void scatter(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            movement(true)
                .scatter(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Iscatter}. */
  public final Request iScatter(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .scatter(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Scatter}, in place: the root passes all blocks, and any other rank its own. */
  public final void scatter(@Nullable Object buf, int count, Datatype type, int root)
      throws MPIException {
    run(() -> movement(true).scatterInPlace(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Iscatter}, in place: the root passes all blocks, and any other rank its own. */
  public final Request iScatter(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return call(() -> movement(false).scatterInPlace(new Argument(buf, count, type), root));
  }

  /** {@code MPI_Scatterv}. */
  public final void scatterv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            movement(true)
                .scatter(
                    Blocks.of(sendbuf, sendcounts, displs, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Iscatterv}. */
  public final Request iScatterv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .scatter(
                    Blocks.of(sendbuf, sendcounts, displs, sendtype),
                    new Argument(recvbuf, recvcount, recvtype),
                    root));
  }

  /** {@code MPI_Scatterv}, in place, for the root. */
  public final void scatterv(
      @Nullable Object sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root)
      throws MPIException {
    run(() -> movement(true).scatter(Blocks.of(sendbuf, sendcounts, displs, sendtype), null, root));
  }

  /** {@code MPI_Iscatterv}, in place, for the root. */
  public final Request iScatterv(
      @Nullable Buffer sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root)
      throws MPIException {
    return call(
        () ->
            movement(false).scatter(Blocks.of(sendbuf, sendcounts, displs, sendtype), null, root));
  }

  /** {@code MPI_Scatterv}, for a rank other than the root. */
  public final void scatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root)
      throws MPIException {
    run(
        () ->
            movement(true)
                .scatter(Blocks.ABSENT, new Argument(recvbuf, recvcount, recvtype), root));
  }

  /** {@code MPI_Iscatterv}, for a rank other than the root. */
  public final Request iScatterv(
      @Nullable Buffer recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
    return call(
        () ->
            movement(false)
                .scatter(Blocks.ABSENT, new Argument(recvbuf, recvcount, recvtype), root));
  }

  /** {@code MPI_Allgather}. */
  public final void allGather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            movement(true)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Iallgather}. */
  public final Request iAllGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Allgather}, in place. */
  public final void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
    run(() -> movement(true).allGather(null, new Argument(buf, count, type)));
  }

  /** {@code MPI_Iallgather}, in place. */
  public final Request iAllGather(@Nullable Buffer buf, int count, Datatype type)
      throws MPIException {
    return call(() -> movement(false).allGather(null, new Argument(buf, count, type)));
  }

  /** {@code MPI_Allgatherv}. */
  public final void allGatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            movement(true)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Iallgatherv}. */
  public final Request iAllGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Allgatherv}, in place. */
  public final void allGatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype)
      throws MPIException {
    run(() -> movement(true).allGather(null, Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Iallgatherv}, in place. */
  public final Request iAllGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype)
      throws MPIException {
    return call(
        () -> movement(false).allGather(null, Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Alltoall}. */
  public final void allToAll(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            movement(true)
                .allToAll(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Ialltoall}. */
  public final Request iAllToAll(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .allToAll(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Alltoallv}. */
  public final void allToAllv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            movement(true)
                .allToAll(
                    Blocks.of(sendbuf, sendcounts, sdispls, sendtype),
                    Blocks.of(recvbuf, recvcounts, rdispls, recvtype)));
  }

  /** {@code MPI_Ialltoallv}. */
  public final Request iAllToAllv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .allToAll(
                    Blocks.of(sendbuf, sendcounts, sdispls, sendtype),
                    Blocks.of(recvbuf, recvcounts, rdispls, recvtype)));
  }

  /** {@code MPI_Alltoallw}, whose displacements are in bytes. */
  public final void allToAllw(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes)
      throws MPIException {
    run(
        () ->
            movement(true)
                .allToAll(
                    Blocks.ofTypes(sendbuf, sendcounts, sdispls, sendtypes),
                    Blocks.ofTypes(recvbuf, recvcounts, rdispls, recvtypes)));
  }

  /** {@code MPI_Ialltoallw}, whose displacements are in bytes. */
  public final Request iAllToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes)
      throws MPIException {
    return call(
        () ->
            movement(false)
                .allToAll(
                    Blocks.ofTypes(sendbuf, sendcounts, sdispls, sendtypes),
                    Blocks.ofTypes(recvbuf, recvcounts, rdispls, recvtypes)));
  }

  /** The form of Open MPI 4, which classes that were compiled against it call. */
  public final void allToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes)
      throws MPIException {
    allToAllw(
        (Object) sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes);
  }

  /** {@code MPI_Neighbor_allgather}. */
  public final void neighborAllGather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            neighbors(true)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Ineighbor_allgather}. */
  public final Request iNeighborAllGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            neighbors(false)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Neighbor_allgatherv}. */
  public final void neighborAllGatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            neighbors(true)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Ineighbor_allgatherv}. */
  public final Request iNeighborAllGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            neighbors(false)
                .allGather(
                    new Argument(sendbuf, sendcount, sendtype),
                    Blocks.of(recvbuf, recvcounts, displs, recvtype)));
  }

  /** {@code MPI_Neighbor_alltoall}. */
  public final void neighborAllToAll(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            neighbors(true)
                .allToAll(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Ineighbor_alltoall}. */
  public final Request iNeighborAllToAll(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            neighbors(false)
                .allToAll(
                    new Argument(sendbuf, sendcount, sendtype),
                    new Argument(recvbuf, recvcount, recvtype)));
  }

  /** {@code MPI_Neighbor_alltoallv}. */
  public final void neighborAllToAllv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            neighbors(true)
                .allToAll(
                    Blocks.of(sendbuf, sendcounts, sdispls, sendtype),
                    Blocks.of(recvbuf, recvcounts, rdispls, recvtype)));
  }

  /** {@code MPI_Ineighbor_alltoallv}. */
  public final Request iNeighborAllToAllv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    return call(
        () ->
            neighbors(false)
                .allToAll(
                    Blocks.of(sendbuf, sendcounts, sdispls, sendtype),
                    Blocks.of(recvbuf, recvcounts, rdispls, recvtype)));
  }

  /** {@code MPI_Reduce}. */
  public final void reduce(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
      throws MPIException {
    run(() -> reductions(true).reduce(sendbuf, recvbuf, count, type, op, root));
  }

  /** {@code MPI_Ireduce}. */
  public final Request iReduce(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op, int root)
      throws MPIException {
    return call(() -> reductions(false).reduce(sendbuf, recvbuf, count, type, op, root));
  }

  /** {@code MPI_Reduce}, in place. */
  public final void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root)
      throws MPIException {
    run(() -> reductions(true).reduce(buf, buf, count, type, op, root));
  }

  /** {@code MPI_Ireduce}, in place. */
  public final Request iReduce(@Nullable Buffer buf, int count, Datatype type, Op op, int root)
      throws MPIException {
    return call(() -> reductions(false).reduce(buf, buf, count, type, op, root));
  }

  /** {@code MPI_Allreduce}. */
  public final void allReduce(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).allReduce(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Iallreduce}. */
  public final Request iAllReduce(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).allReduce(sendbuf, recvbuf, count, type, op));
  }

  /** {@code MPI_Allreduce}, in place. */
  public final void allReduce(@Nullable Object buf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).allReduce(buf, buf, count, type, op));
  }

  /** {@code MPI_Iallreduce}, in place. */
  public final Request iAllReduce(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).allReduce(buf, buf, count, type, op));
  }

  /** {@code MPI_Reduce_scatter}. */
  public final void reduceScatter(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).reduceScatter(sendbuf, recvbuf, recvcounts, type, op));
  }

  /** {@code MPI_Ireduce_scatter}. */
  public final Request iReduceScatter(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).reduceScatter(sendbuf, recvbuf, recvcounts, type, op));
  }

  /** {@code MPI_Reduce_scatter}, in place. */
  public final void reduceScatter(@Nullable Object buf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).reduceScatter(buf, buf, recvcounts, type, op));
  }

  /** {@code MPI_Ireduce_scatter}, in place. */
  public final Request iReduceScatter(@Nullable Buffer buf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).reduceScatter(buf, buf, recvcounts, type, op));
  }

  /** {@code MPI_Reduce_scatter_block}. */
  public final void reduceScatterBlock(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int recvcount, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).reduceScatter(sendbuf, recvbuf, recvcount, type, op));
  }

  /** {@code MPI_Ireduce_scatter_block}. */
  public final Request iReduceScatterBlock(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int recvcount, Datatype type, Op op)
      throws MPIException {
    return call(() -> reductions(false).reduceScatter(sendbuf, recvbuf, recvcount, type, op));
  }

  /** {@code MPI_Reduce_scatter_block}, in place. */
  public final void reduceScatterBlock(@Nullable Object buf, int recvcount, Datatype type, Op op)
      throws MPIException {
    run(() -> reductions(true).reduceScatter(buf, buf, recvcount, type, op));
  }

  /** {@code MPI_Ireduce_scatter_block}, in place. */
  public final Request iReduceScatterBlock(
      @Nullable Buffer buf, int recvcount, Datatype type, Op op) throws MPIException {
    return call(() -> reductions(false).reduceScatter(buf, buf, recvcount, type, op));
  }

  /** {@code MPI_Reduce_local}. */
  public static void reduceLocal(
      @Nullable Object inbuf, @Nullable Object inoutbuf, int count, Datatype type, Op op)
      throws MPIException {
    Errhandler.run(
        () -> op.on(type).apply(new Items(inbuf, count, type), new Items(inoutbuf, count, type)));
  }

  /** A communicator of the same class, ranks and topology. */
  abstract Comm duplicate();

  /** Null if the communicator has no topology. */
  @Nullable Neighborhood neighborhood() {
    return null;
  }

  /** Runs a call, and gives its error to this communicator's handler. */
  final <T extends @Nullable Object> T call(Supplier<T> call) throws MPIException {
    try {
      Lifecycle.checkRunning();
      return call.get();
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  final void run(Runnable call) throws MPIException {
    try {
      Lifecycle.checkRunning();
      call.run();
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** Ends the job, or returns the exception to throw. */
  final MPIException failure(RuntimeException cause) {
    return (isNull() && cause instanceof MpiError error && error.errorClass == MPI.ERR_COMM
            ? MPI.COMM_WORLD.errhandler()
            : errhandler)
        .handle(cause);
  }

  final Errhandler errhandler() {
    return errhandler;
  }

  final void bind(@Nullable Collectives communicator) {
    delegate = communicator;
    messages = communicator == null ? null : new Messages(this, communicator);
  }

  final Collectives delegate() {
    return live(delegate);
  }

  final Communicator intra() {
    if (delegate() instanceof Communicator intra) {
      return intra;
    }
    throw new MpiError(MPI.ERR_COMM, "the call does not take an inter-communicator");
  }

  final Messages messages() {
    return live(messages);
  }

  final ReductionCalls reductions(boolean blocking) {
    return new ReductionCalls(new CollectiveCall(this, blocking));
  }

  private MovementCalls movement(boolean blocking) {
    return new MovementCalls(new CollectiveCall(this, blocking));
  }

  private NeighborCalls neighbors(boolean blocking) {
    return new NeighborCalls(new CollectiveCall(this, blocking));
  }

  private Attributes attributes() {
    delegate();
    return attributes;
  }

  private static <T> T live(@Nullable T part) {
    Lifecycle.checkRunning();
    if (part == null) {
      throw new MpiError(MPI.ERR_COMM, "the communicator is null or was freed");
    }
    return part;
  }
}
