package mpi;

import dev.convene.comm.InterCommunicator;
import dev.convene.comm.PointToPoint;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sends and receives, on one communicator. */
final class Messages {
  /** A ready send is a standard one, as MPI allows. */
  enum Mode {
    STANDARD,
    BUFFERED,
    SYNCHRONOUS
  }

  private final Comm owner;
  private final PointToPoint comm;
  private final int peers;

  Messages(Comm owner, PointToPoint comm) {
    this.owner = owner;
    this.comm = comm;
    peers = comm instanceof InterCommunicator inter ? inter.remoteSize() : comm.size();
  }

  /** Unpacks what a receive has got, and gives its status. */
  static Status received(dev.convene.comm.Status status, Items data) {
    long bytes = status.count() << data.map.primitive.shift;
    data.finishReceive(bytes);
    return new Status(status.source(), status.tag(), bytes);
  }

  void send(Mode mode, Items data, int destination, int tag) {
    checkSend(destination, tag);
    if (destination == MPI.PROC_NULL) {
      return;
    } else if (mode == Mode.STANDARD) {
      comm.send(data.outgoing(data.map.primitive), destination, tag);
    } else if (mode == Mode.SYNCHRONOUS) {
      comm.sendSynchronous(data.outgoing(data.map.primitive), destination, tag);
    } else {
      DetachedSends.sendBuffered(owner, data, destination, tag);
    }
  }

  Pending startSend(Mode mode, Items data, int destination, int tag) {
    if (mode == Mode.BUFFERED || destination == MPI.PROC_NULL) {
      send(mode, data, destination, tag);
      return Pending.done(owner);
    }
    checkSend(destination, tag);
    Object outgoing = data.outgoing(data.map.primitive);
    return Pending.send(
        owner,
        mode == Mode.STANDARD
            ? comm.sendAsync(outgoing, destination, tag)
            : comm.sendSynchronousAsync(outgoing, destination, tag));
  }

  Status receive(Items data, int source, int tag) {
    checkReceive(source, tag);
    Items used = unlessNoRank(data, source);
    return received(comm.receive(used.incoming(used.map.primitive), source, tag), used);
  }

  Pending startReceive(Items data, int source, int tag) {
    checkReceive(source, tag);
    Items used = unlessNoRank(data, source);
    return Pending.receive(
        owner, comm.receiveAsync(used.incoming(used.map.primitive), source, tag), used);
  }

  Status sendReceive(Items sent, int destination, int sendTag, Items data, int source, int tag) {
    checkSend(destination, sendTag);
    checkReceive(source, tag);
    Items out = unlessNoRank(sent, destination);
    Items in = unlessNoRank(data, source);
    Primitive element = out.map.primitive;
    Object outgoing = out.overlaps(in) ? Items.typed(out.copy(), element) : out.outgoing(element);
    return received(
        comm.sendReceive(
            outgoing, destination, sendTag, in.incoming(in.map.primitive), source, tag),
        in);
  }

  Prequest persistentSend(Mode mode, Items data, int destination, int tag) {
    checkSend(destination, tag);
    return new Prequest(owner, () -> startSend(mode, data, destination, tag));
  }

  Prequest persistentReceive(Items data, int source, int tag) {
    checkReceive(source, tag);
    return new Prequest(owner, () -> startReceive(data, source, tag));
  }

  Status probe(int source, int tag) {
    checkReceive(source, tag);
    return probed(comm.probeBytes(source, tag));
  }

  @Nullable Status tryProbe(int source, int tag) {
    checkReceive(source, tag);
    return comm.tryProbeBytes(source, tag).map(Messages::probed).orElse(null);
  }

  Optional<dev.convene.comm.Message> matchedProbe(int source, int tag, boolean waits) {
    checkReceive(source, tag);
    return waits ? Optional.of(comm.matchedProbe(source, tag)) : comm.tryMatchedProbe(source, tag);
  }

  private static Status probed(dev.convene.comm.Status inBytes) {
    return new Status(inBytes.source(), inBytes.tag(), inBytes.count());
  }

  /** At the edge of a grid, programs pass a buffer that they do not have. */
  private static Items unlessNoRank(Items data, int rank) {
    return rank == MPI.PROC_NULL ? Items.NONE : data;
  }

  private void checkSend(int destination, int tag) {
    if (destination != MPI.PROC_NULL) {
      MpiError.checkRank(destination, peers, MPI.ERR_RANK);
    }
    if (tag < 0) {
      throw new MpiError(MPI.ERR_TAG, "a tag must not be negative, but is " + tag);
    }
  }

  private void checkReceive(int source, int tag) {
    checkSend(source == MPI.ANY_SOURCE ? MPI.PROC_NULL : source, tag == MPI.ANY_TAG ? 0 : tag);
  }
}
