package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.Buffer;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.Member;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What both kinds of communicator have: point-to-point messages, a barrier, a name, and attributes.
 *
 * <p><b>Data</b> is a primitive array, a {@link Slice}, a {@code MemorySegment} (as bytes), a
 * {@code java.nio} buffer (from position to limit, neither of which changes), or a typed {@link
 * Buffer} (a send sends its unread items, and a receive appends a message of any length). Both ends
 * must use the same element type, unless one uses bytes.
 *
 * <p><b>Order.</b> If two messages from one sender match a receive, it gets the one that was sent
 * first.
 *
 * <p><b>Threads.</b> Any thread may call any method at any time, but a communicator runs one
 * collective at a time. A transfer on memory of a confined arena makes progress only while the
 * owner thread is in a call. An interrupt ends a blocking call with a {@link CommException}. A
 * message that had begun is then lost, and if its sender was interrupted, its receive fails too.
 */
public abstract sealed class PointToPoint implements AutoCloseable, TypedCalls permits Collectives {
  /** As a source: any rank. */
  public static final int ANY_SOURCE = -1;

  /** As the tag of a receive or a probe: any tag. */
  public static final int ANY_TAG = -1;

  /**
   * As a source or a destination: no rank, so the call returns at once. It is {@code
   * MPI_PROC_NULL}, and suits the edges of a grid.
   */
  public static final int NO_RANK = -2;

  final Session session;
  final Endpoint endpoint;
  final CollectiveContext collectives;

  /**
   * The group that sources and destinations refer to. In an inter-communicator, the remote group.
   */
  final Peers peers;

  /** Null in a job that is not traced. */
  final TraceLog.@Nullable TracedCommunicator traced;

  final Sends sends;
  final Receives receives;

  private final long id;
  private final int handle;
  private final int rank;
  private final int size;
  private final Map<Attribute<?>, Object> attributes = new ConcurrentHashMap<>();

  private volatile String name;
  private boolean closed;

  PointToPoint(Session session, CommTable.Entry entry, List<Member> local, List<Member> addressed) {
    this.session = session;
    endpoint = session.endpoint;
    id = entry.id();
    handle = entry.localId();
    name = entry.identity().name();
    rank = local.indexOf(endpoint.self().member);
    size = local.size();
    peers = new Peers(session, addressed);
    sends = new Sends(this);
    receives = new Receives(this);
    Peers both =
        local.equals(addressed)
            ? peers
            : new Peers(session, Stream.concat(local.stream(), addressed.stream()).toList());
    collectives = new CollectiveContext(endpoint, both, size, id, toString());
    session.table.bind(handle, id);
    traced = CallTracer.ON ? CallTracer.get().define(entry.identity(), local, addressed) : null;
  }

  /** This process's rank, from 0. In an inter-communicator, its rank on its own side. */
  public final int rank() {
    return rank;
  }

  /** The number of ranks. In an inter-communicator, the number on this side. */
  public final int size() {
    return size;
  }

  /** The ranks. In an inter-communicator, those on this side. */
  public final RankGroup group() {
    return new RankGroup(collectives.peers.members.subList(0, size), endpoint.self().member);
  }

  /** A number that is the same on all members, and differs for every other communicator. */
  public final long id() {
    return id;
  }

  @Override
  public final void send(Object data, int destination, int tag) {
    begin(ApiCall.SEND);
    try {
      if (!sends.tryFastPath(data, destination, tag)) {
        sends.await(sends.start(sends.prepare(ApiCall.SEND, data, destination, tag)));
      }
    } finally {
      end();
    }
  }

  @Override
  public final Status receive(Object data, int source, int tag) {
    begin(ApiCall.RECEIVE);
    try {
      Status status = receives.tryFastPath(data, source, tag);
      return status != null
          ? status
          : receives.await(
              receives.post(receives.prepare(ApiCall.RECEIVE, data, source, tag)), data);
    } finally {
      end();
    }
  }

  @Override
  public final Status sendReceive(
      Object outgoing, int destination, int sendTag, Object incoming, int source, int receiveTag) {
    begin(ApiCall.SEND_RECEIVE);
    try {
      Transfer send = sends.prepare(ApiCall.SEND_RECEIVE, outgoing, destination, sendTag);
      Transfer receive = receives.prepare(ApiCall.SEND_RECEIVE, incoming, source, receiveTag);
      checkNoOverlap(send.data, receive.data);
      receives.post(receive);
      endpoint.await(sends.start(send));
      if (send.failure != null) {
        endpoint.abandon(receive, send.failure);
      }
      sends.await(send);
      return receives.await(receive, incoming);
    } finally {
      end();
    }
  }

  @Override
  public final Request sendAsync(Object data, int destination, int tag) {
    return startSend(ApiCall.SEND_ASYNC, data, destination, tag);
  }

  @Override
  public final Request receiveAsync(Object data, int source, int tag) {
    begin(ApiCall.RECEIVE_ASYNC);
    try {
      Transfer receive = receives.prepare(ApiCall.RECEIVE_ASYNC, data, source, tag);
      return receives.request(receives.post(receive), data);
    } finally {
      end();
    }
  }

  /** As {@link #send}, but returns only once a receive has matched the message. */
  public final void sendSynchronous(Object data, int destination, int tag) {
    begin(ApiCall.SEND_SYNCHRONOUS);
    try {
      sends.await(sends.start(sends.prepare(ApiCall.SEND_SYNCHRONOUS, data, destination, tag)));
    } finally {
      end();
    }
  }

  /** Starts a {@link #sendSynchronous}. */
  public final Request sendSynchronousAsync(Object data, int destination, int tag) {
    return startSend(ApiCall.SEND_SYNCHRONOUS_ASYNC, data, destination, tag);
  }

  /** Prepares a {@link #sendAsync} that can be started many times. */
  public final PersistentRequest sendPersistent(Object data, int destination, int tag) {
    return new PersistentRequest(this, ApiCall.SEND_PERSISTENT, data, destination, tag);
  }

  /** Prepares a {@link #sendSynchronousAsync} that can be started many times. */
  public final PersistentRequest sendSynchronousPersistent(Object data, int destination, int tag) {
    return new PersistentRequest(this, ApiCall.SEND_SYNCHRONOUS_PERSISTENT, data, destination, tag);
  }

  /** Prepares a {@link #receiveAsync} that can be started many times. */
  public final PersistentRequest receivePersistent(Object data, int source, int tag) {
    return new PersistentRequest(this, ApiCall.RECEIVE_PERSISTENT, data, source, tag);
  }

  /**
   * Receives a message of any length into a new array. To learn the source or the tag of a
   * wildcard, use {@link #matchedProbe} instead.
   */
  public final double[] receiveDoubles(int source, int tag) {
    return (double[]) receiveArray(Element.DOUBLE, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final float[] receiveFloats(int source, int tag) {
    return (float[]) receiveArray(Element.FLOAT, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final long[] receiveLongs(int source, int tag) {
    return (long[]) receiveArray(Element.LONG, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final int[] receiveInts(int source, int tag) {
    return (int[]) receiveArray(Element.INT, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final short[] receiveShorts(int source, int tag) {
    return (short[]) receiveArray(Element.SHORT, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final char[] receiveChars(int source, int tag) {
    return (char[]) receiveArray(Element.CHAR, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final byte[] receiveBytes(int source, int tag) {
    return (byte[]) receiveArray(Element.BYTE, source, tag);
  }

  /** Receives a message of any length into a new array, as {@link #receiveDoubles}. */
  public final boolean[] receiveBooleans(int source, int tag) {
    return (boolean[]) receiveArray(Element.BOOLEAN, source, tag);
  }

  /** Waits for a message, and leaves it to be received. */
  public final Status probe(int source, int tag) {
    return requireNonNull(probe(ApiCall.PROBE, source, tag, false));
  }

  /** As {@link #probe}, but empty if no such message is here now. */
  public final Optional<Status> tryProbe(int source, int tag) {
    return Optional.ofNullable(probe(ApiCall.TRY_PROBE, source, tag, false));
  }

  /** As {@link #probe}, but the count is in bytes, whatever the message's element type. */
  public final Status probeBytes(int source, int tag) {
    return requireNonNull(probe(ApiCall.PROBE, source, tag, true));
  }

  /** As {@link #probeBytes}, but empty if no such message is here now. */
  public final Optional<Status> tryProbeBytes(int source, int tag) {
    return Optional.ofNullable(probe(ApiCall.TRY_PROBE, source, tag, true));
  }

  /**
   * Waits for a message, and reserves it for the caller, who must receive it. No other receive or
   * probe can match it, even on another thread.
   */
  public final Message matchedProbe(int source, int tag) {
    return claim(ApiCall.MATCHED_PROBE, source, tag).orElseThrow();
  }

  /** As {@link #matchedProbe}, but empty if no such message is here now. */
  public final Optional<Message> tryMatchedProbe(int source, int tag) {
    return claim(ApiCall.TRY_MATCHED_PROBE, source, tag);
  }

  /** Returns once every rank has called it. In an inter-communicator, that means both sides. */
  public final void barrier() {
    try (CollectivePlanner planner = blocking(ApiCall.BARRIER)) {
      planner.barrier();
    }
  }

  /** The communicator's name on this rank: "world", "self", the name that was set, or empty. */
  public final String name() {
    return name;
  }

  /** Sets the communicator's name on this rank, for errors and traces. */
  public final void setName(String newName) {
    if (newName.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a name must have no NUL");
    }
    begin(ApiCall.NAME);
    try {
      name = newName;
      collectives.name = toString();
      session.table.rename(id, newName);
      if (CallTracer.ON) {
        CallTracer.get().setName(newName);
      }
    } finally {
      end();
    }
  }

  /** This rank's value for a key. */
  public final <T> Optional<T> attribute(Attribute<T> key) {
    return Optional.ofNullable(attributes.get(key)).map(key::cast);
  }

  /** Stores a value on this rank. A null value removes the attribute. */
  public final <T> void setAttribute(Attribute<T> key, @Nullable T value) {
    attributes.compute(key, (_, _) -> value);
  }

  /**
   * Frees the communicator without waiting for other ranks. Pending requests continue. Closing the
   * world leaves the job. Every rank must do that before it exits, and after it has awaited its
   * requests.
   */
  @Override
  public final void close() {
    if (endpoint.progress.isClosed() || this == session.self) {
      return;
    }
    boolean last = this == session.world;
    if (CallTracer.ON && last) {
      CallTracer.get().enterLifecycle(false);
    }
    endpoint.progress.enter(ApiCall.CLOSE);
    try {
      if (CallTracer.ON) {
        CallTracer.get().setCommunicator(this);
      }
      if (!closed) {
        closed = true;
        collectives.close();
        session.table.free(handle);
        if (last) {
          session.close();
        }
      }
    } finally {
      endpoint.progress.leave();
      if (CallTracer.ON && last) {
        CallTracer.get().leaveLifecycle(false);
      }
    }
  }

  @Override
  public final String toString() {
    return name.isEmpty() ? "communicator " + Long.toHexString(id) : "'" + name + "'";
  }

  /** Begins a blocking collective. Closing the planner ends it. */
  abstract CollectivePlanner blocking(ApiCall call);

  final void begin(ApiCall call) {
    endpoint.progress.enter(call);
    if (CallTracer.ON) {
      CallTracer.get().setCommunicator(this);
    }
    if (closed) {
      endpoint.progress.leave();
      throw closedError(call);
    }
  }

  final boolean isClosed() {
    return closed;
  }

  final IllegalStateException closedError(ApiCall call) {
    return new IllegalStateException("cannot call " + call.method() + ": " + this + " is closed");
  }

  final void end() {
    endpoint.progress.leave();
  }

  /**
   * Gives a duplicate its inherited attributes. The copy functions may communicate, so the caller
   * must not hold the lock.
   */
  final <C extends PointToPoint> C copyAttributesTo(C duplicate) {
    Map<Attribute<?>, Object> theirs = ((PointToPoint) duplicate).attributes;
    attributes.forEach((key, value) -> key.inherit(value).ifPresent(copy -> theirs.put(key, copy)));
    return duplicate;
  }

  /** The rank at a transfer's other end, or -1 if it has none yet. */
  final int rankOf(Transfer transfer) {
    return transfer.peer == null ? -1 : peers.rankOf(transfer.peer);
  }

  /** Incoming data would otherwise overwrite data that has not yet been sent. */
  static void checkNoOverlap(Span outgoing, Span incoming) {
    if (outgoing.overlaps(incoming)) {
      throw new IllegalArgumentException("the data to send and to receive must not overlap");
    }
  }

  /** False for a call that is traced, or has a wildcard, a bad rank or tag, or a typed buffer. */
  final boolean suitsFastPath(Object data, int other, int tag) {
    return !CallTracer.ON
        && other >= 0
        && other < peers.size()
        && tag >= 0
        && !(data instanceof Buffer);
  }

  private Request startSend(ApiCall call, Object data, int destination, int tag) {
    begin(call);
    try {
      return sends.request(sends.prepare(call, data, destination, tag));
    } finally {
      end();
    }
  }

  private Object receiveArray(Element element, int source, int tag) {
    begin(ApiCall.RECEIVE);
    try {
      return receives.receiveArray(element, source, tag);
    } finally {
      end();
    }
  }

  private @Nullable Status probe(ApiCall call, int source, int tag, boolean inBytes) {
    begin(call);
    try {
      return receives.probe(call, source, tag, inBytes);
    } finally {
      end();
    }
  }

  private Optional<Message> claim(ApiCall call, int source, int tag) {
    begin(call);
    try {
      return receives.claim(call, source, tag);
    } finally {
      end();
    }
  }

  static int checkTag(int tag) {
    if (tag < 0) {
      throw new IllegalArgumentException("a tag must not be negative, but is " + tag);
    }
    return tag;
  }
}
