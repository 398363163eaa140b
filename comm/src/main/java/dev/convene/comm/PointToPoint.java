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
public abstract sealed class PointToPoint implements AutoCloseable
    permits Communicator, InterCommunicator {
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
  final DataMovement movement;

  /**
   * The group that sources and destinations refer to. In an inter-communicator, the remote group.
   */
  final Group peers;

  /** Null in a job that is not traced. */
  final TraceLog.@Nullable TracedCommunicator traced;

  private final long id;
  private final int handle;
  private final int rank;
  private final int size;
  private final Map<Attribute<?>, Object> attributes = new ConcurrentHashMap<>();

  private volatile String name;
  private boolean inCollective;
  private boolean closed;

  PointToPoint(Session session, CommTable.Entry entry, List<Member> local, List<Member> addressed) {
    this.session = session;
    endpoint = session.endpoint;
    id = entry.id();
    handle = entry.localId();
    name = entry.identity().name();
    rank = local.indexOf(endpoint.self().member);
    size = local.size();
    peers = new Group(session, addressed);
    List<Member> all = entry.identity().members();
    collectives =
        new CollectiveContext(
            endpoint, all.equals(addressed) ? peers : new Group(session, all), id, toString());
    movement = new DataMovement(collectives);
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

  /** A number that is the same on all members, and differs for every other communicator. */
  public final long id() {
    return id;
  }

  /**
   * Sends, and returns once the data may be changed. It may block until the message is received.
   */
  public final void send(Object data, int destination, int tag) {
    begin(ApiCall.SEND);
    try {
      if (!sendByFastPath(data, destination, tag)) {
        endpoint.release(endpoint.awaitOrThrow(start(prepareSend(data, destination, tag))));
      }
    } finally {
      end();
    }
  }

  /** Receives a message, which may be shorter than the data but not longer. */
  public final Status receive(Object data, int source, int tag) {
    begin(ApiCall.RECEIVE);
    try {
      Status status = receiveByFastPath(data, source, tag);
      return status != null
          ? status
          : finishReceive(post(prepareReceive(data, source, tag), false), data);
    } finally {
      end();
    }
  }

  /**
   * Sends and receives at once, so that ranks in a ring cannot deadlock. The outgoing and the
   * incoming data must not overlap.
   */
  public final Status sendReceive(
      Object outgoing, int destination, int sendTag, Object incoming, int source, int receiveTag) {
    begin(ApiCall.SEND_RECEIVE);
    try {
      Transfer send = prepareSend(outgoing, destination, sendTag);
      Transfer receive = prepareReceive(incoming, source, receiveTag);
      checkNoOverlap(send.data, receive.data);
      post(receive, false);
      endpoint.await(start(send));
      if (send.failure != null) {
        endpoint.abandon(receive, send.failure);
      }
      endpoint.release(endpoint.awaitOrThrow(send));
      return finishReceive(receive, incoming);
    } finally {
      end();
    }
  }

  /** Starts a {@link #send}. */
  public final Request sendAsync(Object data, int destination, int tag) {
    begin(ApiCall.SEND_ASYNC);
    try {
      return new Request(this, start(prepareSend(data, destination, tag)), true, null);
    } finally {
      end();
    }
  }

  /** Starts a {@link #receive}. */
  public final Request receiveAsync(Object data, int source, int tag) {
    begin(ApiCall.RECEIVE_ASYNC);
    try {
      return new Request(this, post(prepareReceive(data, source, tag), false), false, typed(data));
    } finally {
      end();
    }
  }

  /** Waits for a message, and leaves it to be received. */
  public final Status probe(int source, int tag) {
    begin(ApiCall.PROBE);
    try {
      return probeStatus(endpoint.awaitOrThrow(post(newReceive(source, tag), true)));
    } finally {
      end();
    }
  }

  /** As {@link #probe}, but empty if no such message is here now. */
  public final Optional<Status> tryProbe(int source, int tag) {
    begin(ApiCall.TRY_PROBE);
    try {
      Transfer probe = post(newReceive(source, tag), true);
      if (endpoint.progress.await(probe, 0)) {
        return Optional.of(probeStatus(endpoint.awaitOrThrow(probe)));
      }
      endpoint.withdraw(probe);
      endpoint.release(probe);
      return Optional.empty();
    } finally {
      end();
    }
  }

  /** Returns once every rank has called it. In an inter-communicator, that means both sides. */
  public final void barrier() {
    beginCollective(ApiCall.BARRIER);
    try {
      collectives.begin(ApiCall.BARRIER, CollectiveSignature.NONE);
      movement.barrier();
    } finally {
      endCollective();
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

  final void begin(ApiCall call) {
    endpoint.progress.enter(call);
    if (CallTracer.ON) {
      CallTracer.get().setCommunicator(this);
    }
    if (closed) {
      endpoint.progress.leave();
      throw new IllegalStateException("cannot call " + call.method() + ": " + this + " is closed");
    }
  }

  final void end() {
    endpoint.progress.leave();
  }

  final void beginCollective(ApiCall call) {
    begin(call);
    if (inCollective) {
      end();
      throw new IllegalStateException(
          "cannot call " + call.method() + ": another thread is in a collective on " + this);
    }
    inCollective = true;
    if (CallTracer.ON) {
      CallTracer.get().beginCollective();
    }
  }

  void endCollective() {
    inCollective = false;
    end();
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

  final Status sendStatus(Transfer send) {
    if (CallTracer.ON) {
      CallTracer.get().sent(this, rankOf(send));
    }
    return new Status(rank, (int) send.tag, send.data.count());
  }

  final Status receiveStatus(Transfer receive, @Nullable Buffer typed) {
    if (typed != null && receive.allocated != null) {
      typed.load(receive.allocated);
    }
    long bytes = ControlWord.bytes(receive.control);
    Status status = status(receive, bytes >> receive.data.element().shift);
    if (CallTracer.ON) {
      CallTracer.get().received(this, status, bytes);
    }
    return status;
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

  private boolean sendByFastPath(Object data, int destination, int tag) {
    if (!suitsFastPath(data, destination, tag)) {
      return false;
    }
    endpoint.resolver.resolve(endpoint.fastPath.data, data);
    return endpoint.fastPath.send(peers.peer(destination), id, tag, 0);
  }

  private @Nullable Status receiveByFastPath(Object data, int source, int tag) {
    if (!suitsFastPath(data, source, tag)) {
      return null;
    }
    endpoint.resolver.resolveForReceive(endpoint.fastPath.data, data);
    long count = endpoint.fastPath.receive(peers.peer(source), id, tag, 0);
    return count == FastPath.MISSED ? null : endpoint.statusCache.of(source, tag, count);
  }

  /** False for a call that is traced, or has a wildcard, a bad rank or tag, or a typed buffer. */
  private boolean suitsFastPath(Object data, int other, int tag) {
    return !CallTracer.ON
        && other >= 0
        && other < peers.size()
        && tag >= 0
        && !(data instanceof Buffer);
  }

  private Transfer prepareSend(Object data, int destination, int tag) {
    Transfer send = endpoint.acquire();
    endpoint.resolver.resolveForSend(send.data, data);
    send.contextId = id;
    send.tag = checkTag(tag);
    if (destination == NO_RANK) {
      send.done = true;
    } else {
      send.peer = peers.peer(peers.checkRank(destination, "destination"));
    }
    return send;
  }

  private Transfer start(Transfer send) {
    if (send.peer != null) {
      if (CallTracer.ON) {
        CallTracer.get().sending(rankOf(send), send);
      }
      send.peer.send(send);
    }
    return send;
  }

  private Transfer prepareReceive(Object data, int source, int tag) {
    Transfer receive = newReceive(source, tag);
    if (data instanceof Buffer) {
      receive.anyLength = true;
    } else {
      endpoint.resolver.resolveForReceive(receive.data, data);
    }
    return receive;
  }

  private Transfer newReceive(int source, int tag) {
    if (CallTracer.ON) {
      CallTracer.get().setSource(source);
    }
    Transfer receive = endpoint.acquire();
    receive.contextId = id;
    receive.tag = tag == ANY_TAG ? ANY_TAG : checkTag(tag);
    receive.source = source;
    if (source == ANY_SOURCE) {
      receive.sources = peers;
    } else if (source == NO_RANK) {
      receive.control = ControlWord.of(ControlWord.EAGER, Element.BYTE, 0);
      receive.done = true;
    } else {
      receive.peer = peers.peer(peers.checkRank(source, "source"));
    }
    return receive;
  }

  private Transfer post(Transfer receive, boolean probe) {
    if (!receive.done) {
      endpoint.matcher.post(receive, probe);
    }
    return receive;
  }

  private Status finishReceive(Transfer receive, Object data) {
    Status status = receiveStatus(endpoint.awaitOrThrow(receive), typed(data));
    endpoint.release(receive);
    return status;
  }

  private Status probeStatus(Transfer probe) {
    Status status = status(probe, ControlWord.count(probe.control));
    if (CallTracer.ON) {
      CallTracer.get().probed(status);
    }
    endpoint.release(probe);
    return status;
  }

  private Status status(Transfer receive, long count) {
    int source =
        receive.source == ANY_SOURCE ? peers.rankOf(requireNonNull(receive.peer)) : receive.source;
    return endpoint.statusCache.of(source, (int) receive.tag, count);
  }

  private static @Nullable Buffer typed(Object data) {
    return data instanceof Buffer buffer ? buffer : null;
  }

  static int checkTag(int tag) {
    if (tag < 0) {
      throw new IllegalArgumentException("a tag must not be negative, but is " + tag);
    }
    return tag;
  }
}
