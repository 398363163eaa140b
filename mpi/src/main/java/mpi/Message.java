package mpi;

import static java.util.Objects.requireNonNull;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A message that a probe has matched, so that no other receive can take it. */
public final class Message {
  private Comm owner = MPI.COMM_WORLD;
  private dev.convene.comm.@Nullable Message matched;

  /** A null message, for a probe to fill. */
  public Message() {}

  /** Whether it holds no message. */
  public boolean isNull() {
    return matched == null;
  }

  /** Whether it comes from a probe of {@code MPI.PROC_NULL}. */
  public boolean isNoProc() {
    return matched != null && matched.status().source() == MPI.PROC_NULL;
  }

  /** {@code MPI_Mprobe}. */
  public Status mProbe(int source, int tag, Comm comm) throws MPIException {
    return requireNonNull(probe(source, tag, comm, true));
  }

  /** {@code MPI_Improbe}. Returns null if no such message is here. */
  public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
    return probe(source, tag, comm, false);
  }

  /** {@code MPI_Mrecv}. */
  public Status mRecv(@Nullable Object buf, int count, Datatype type) throws MPIException {
    return owner.call(
        () -> {
          Items data = isNoProc() ? Items.NONE : new Items(buf, count, type);
          Object incoming = data.incoming(data.map.primitive);
          return Messages.received(take().receive(incoming), data);
        });
  }

  /** {@code MPI_Imrecv}. */
  public Request imRecv(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
    return owner.call(
        () -> {
          Items data = isNoProc() ? Items.NONE : new Items(buf, count, type);
          Object incoming = data.incoming(data.map.primitive);
          return new Request(Pending.receive(owner, take().receiveAsync(incoming), data));
        });
  }

  private @Nullable Status probe(int source, int tag, Comm comm, boolean waits)
      throws MPIException {
    owner = comm;
    matched = comm.call(() -> comm.messages().matchedProbe(source, tag, waits)).orElse(null);
    return matched == null
        ? null
        : new Status(matched.status().source(), matched.status().tag(), matched.bytes());
  }

  private dev.convene.comm.Message take() {
    dev.convene.comm.Message taken = matched;
    if (taken == null) {
      throw new MpiError(MPI.ERR_REQUEST, "the message is null or was received");
    }
    matched = null;
    return taken;
  }
}
