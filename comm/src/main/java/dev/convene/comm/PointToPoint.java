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
 * What both kinds of communicator can do: messages between two ranks, a name, and attributes.
 *
 * <p><b>Data</b> is a primitive array, a {@link Slice}, a {@code MemorySegment} (as bytes), a
 * {@code java.nio} buffer (from position to limit, neither of which moves), or a typed {@link
 * Buffer} (whose unread items are sent, and to which a message of any length is added). Both ends
 * must use the same type of element, unless one uses bytes.
 *
 * <p><b>Order.</b> Of two messages from one sender that a receive could match, it gets the first.
 *
 * <p><b>Threads.</b> Any thread may call any method at any time, but a communicator runs one
 * collective at a time. Memory of a confined arena moves only while its thread is in a call. An
 * interrupt ends a blocking call with a {@link CommException}; a message that had begun is lost,
 * and if its sender was interrupted, its receive fails too.
 */
public abstract sealed class PointToPoint implements AutoCloseable
    permits Communicator, InterCommunicator {
  /** As a source: any rank. */
  public static final int ANY_SOURCE = -1;

  /** As the tag of a receive or a probe: any tag. */
  public static final int ANY_TAG = -1;

  /** As a source or a destination: none, so that the call ends at once. It suits a grid's edges. */
  public static final int NO_RANK = -2;

  final Session session;
  final Engine engine;
  final Team team;
  final Movements movements;

  /** Those whom ranks in calls refer to. */
  final Group peers;

  /** Null in a job that is not traced. */
  final Tape.@Nullable Scope scope;

  private final long id;
  private final int handle;
  private final int rank;
  private final int size;
  private final Map<Attribute<?>, Object> attributes = new ConcurrentHashMap<>();

  private volatile String name;
  private boolean collecting;
  private boolean closed;

  PointToPoint(Session session, CommTable.Entry entry, List<Member> local, List<Member> addressed) {
    this.session = session;
    engine = session.engine;
    id = entry.id();
    handle = entry.localId();
    name = entry.identity().name();
    rank = local.indexOf(engine.self().member);
    size = local.size();
    peers = new Group(session, addressed);
    List<Member> all = entry.identity().members();
    team =
        new Team(engine, all.equals(addressed) ? peers : new Group(session, all), id, toString());
    movements = new Movements(team);
    session.table.bind(handle, id);
    scope = Recorder.ON ? Recorder.get().define(entry.identity(), local, addressed) : null;
  }

  /** This process's rank, from 0. In an inter-communicator, that on its own side. */
  public final int rank() {
    return rank;
  }

  /** The number of ranks. In an inter-communicator, of those on this side. */
  public final int size() {
    return size;
  }

  /** A number that is the same on all members, and differs for every other communicator. */
  public final long id() {
    return id;
  }

  /** Sends, and returns once the data may be changed. That may take until it has been received. */
  public final void send(Object data, int destination, int tag) {
    begin(Operation.SEND);
    try {
      if (!sendByShortcut(data, destination, tag)) {
        engine.giveBack(engine.finishOrThrow(start(prepareSend(data, destination, tag))));
      }
    } finally {
      end();
    }
  }

  /** Receives a message, which may be shorter than the data but not longer. */
  public final Status receive(Object data, int source, int tag) {
    begin(Operation.RECEIVE);
    try {
      Status status = receiveByShortcut(data, source, tag);
      return status != null
          ? status
          : finishReceive(post(prepareReceive(data, source, tag), false), data);
    } finally {
      end();
    }
  }

  /**
   * Sends and receives at once, so that ranks in a ring cannot block each other. The two data must
   * not overlap.
   */
  public final Status sendReceive(
      Object outgoing, int destination, int sendTag, Object incoming, int source, int receiveTag) {
    begin(Operation.SEND_RECEIVE);
    try {
      Transfer send = prepareSend(outgoing, destination, sendTag);
      Transfer receive = prepareReceive(incoming, source, receiveTag);
      checkApart(send.data, receive.data);
      post(receive, false);
      engine.finish(start(send));
      if (send.fault != null) {
        engine.abandon(receive, send.fault);
      }
      engine.giveBack(engine.finishOrThrow(send));
      return finishReceive(receive, incoming);
    } finally {
      end();
    }
  }

  /** Starts a {@link #send}. */
  public final Request sendAsync(Object data, int destination, int tag) {
    begin(Operation.SEND_ASYNC);
    try {
      return new Request(this, start(prepareSend(data, destination, tag)), true, null);
    } finally {
      end();
    }
  }

  /** Starts a {@link #receive}. */
  public final Request receiveAsync(Object data, int source, int tag) {
    begin(Operation.RECEIVE_ASYNC);
    try {
      return new Request(this, post(prepareReceive(data, source, tag), false), false, typed(data));
    } finally {
      end();
    }
  }

  /** Waits for a message, and leaves it to be received. */
  public final Status probe(int source, int tag) {
    begin(Operation.PROBE);
    try {
      return probed(engine.finishOrThrow(post(expect(source, tag), true)));
    } finally {
      end();
    }
  }

  /** As {@link #probe}, but empty if no such message is here now. */
  public final Optional<Status> tryProbe(int source, int tag) {
    begin(Operation.TRY_PROBE);
    try {
      Transfer probe = post(expect(source, tag), true);
      if (engine.progress.await(probe, 0)) {
        return Optional.of(probed(engine.finishOrThrow(probe)));
      }
      engine.withdraw(probe);
      engine.giveBack(probe);
      return Optional.empty();
    } finally {
      end();
    }
  }

  /** Returns once every rank has called it; in an inter-communicator, those of both sides. */
  public final void barrier() {
    beginCollective(Operation.BARRIER);
    try {
      team.open(Operation.BARRIER, Signature.NONE);
      movements.barrier();
    } finally {
      endCollective();
    }
  }

  /** What this rank calls it: "world", "self", what it was given, or nothing. */
  public final String name() {
    return name;
  }

  /** Names it, on this rank, for errors and traces. */
  public final void setName(String newName) {
    if (newName.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a name must have no NUL");
    }
    begin(Operation.NAME);
    try {
      name = newName;
      team.name = toString();
      session.table.rename(id, newName);
      if (Recorder.ON) {
        Recorder.get().named(newName);
      }
    } finally {
      end();
    }
  }

  /** This rank's value for a key. */
  public final <T> Optional<T> attribute(Attribute<T> key) {
    return Optional.ofNullable(attributes.get(key)).map(key::cast);
  }

  /** Keeps a value on this rank, or with null removes it. */
  public final <T> void setAttribute(Attribute<T> key, @Nullable T value) {
    attributes.compute(key, (_, _) -> value);
  }

  /**
   * Frees it, without waiting for other ranks. Requests under way go on. Closing the world leaves
   * the job, which every rank must do before it ends, and after it has awaited its requests.
   */
  @Override
  public final void close() {
    if (engine.progress.isClosed() || this == session.self) {
      return;
    }
    boolean last = this == session.world;
    if (Recorder.ON && last) {
      Recorder.get().enterLifecycle(false);
    }
    engine.progress.enter(Operation.CLOSE);
    try {
      if (Recorder.ON) {
        Recorder.get().on(this);
      }
      if (!closed) {
        closed = true;
        team.close();
        session.table.free(handle);
        if (last) {
          session.close();
        }
      }
    } finally {
      engine.progress.leave();
      if (Recorder.ON && last) {
        Recorder.get().leaveLifecycle(false);
      }
    }
  }

  @Override
  public final String toString() {
    return name.isEmpty() ? "communicator " + Long.toHexString(id) : "'" + name + "'";
  }

  final void begin(Operation operation) {
    engine.progress.enter(operation);
    if (Recorder.ON) {
      Recorder.get().on(this);
    }
    if (closed) {
      engine.progress.leave();
      throw new IllegalStateException(
          "cannot call " + operation.method() + ": " + this + " is closed");
    }
  }

  final void end() {
    engine.progress.leave();
  }

  final void beginCollective(Operation operation) {
    begin(operation);
    if (collecting) {
      end();
      throw new IllegalStateException(
          "cannot call " + operation.method() + ": another thread is in a collective on " + this);
    }
    collecting = true;
    if (Recorder.ON) {
      Recorder.get().together();
    }
  }

  void endCollective() {
    collecting = false;
    end();
  }

  /** Gives a duplicate the attributes that it inherits. Their functions may communicate. */
  final <C extends PointToPoint> C bequeath(C duplicate) {
    Map<Attribute<?>, Object> theirs = ((PointToPoint) duplicate).attributes;
    attributes.forEach((key, value) -> key.inherit(value).ifPresent(copy -> theirs.put(key, copy)));
    return duplicate;
  }

  final Status sent(Transfer send) {
    if (Recorder.ON) {
      Recorder.get().sent(this, rankOf(send));
    }
    return new Status(rank, (int) send.label, send.data.count());
  }

  final Status received(Transfer receive, @Nullable Buffer typed) {
    if (typed != null && receive.whole != null) {
      typed.load(receive.whole);
    }
    long bytes = Shape.bytes(receive.shape);
    Status status = status(receive, bytes >> receive.data.element().shift);
    if (Recorder.ON) {
      Recorder.get().received(this, status, bytes);
    }
    return status;
  }

  /** The rank at a transfer's other end, or -1 if it has none yet. */
  final int rankOf(Transfer transfer) {
    return transfer.peer == null ? -1 : peers.rankOf(transfer.peer);
  }

  /** What arrives first would otherwise replace what has yet to leave. */
  static void checkApart(Span outgoing, Span incoming) {
    if (outgoing.overlaps(incoming)) {
      throw new IllegalArgumentException("the data to send and to receive must not overlap");
    }
  }

  private boolean sendByShortcut(Object data, int destination, int tag) {
    if (!suitsShortcut(data, destination, tag)) {
      return false;
    }
    engine.views.aim(engine.shortcut.data, data);
    return engine.shortcut.send(peers.peer(destination), id, tag, 0);
  }

  private @Nullable Status receiveByShortcut(Object data, int source, int tag) {
    if (!suitsShortcut(data, source, tag)) {
      return null;
    }
    engine.views.toWrite(engine.shortcut.data, data);
    long count = engine.shortcut.receive(peers.peer(source), id, tag, 0);
    return count == Shortcut.MISSED ? null : engine.statuses.of(source, tag, count);
  }

  /** False for a call that is traced, or has a wildcard, a bad rank or tag, or a typed buffer. */
  private boolean suitsShortcut(Object data, int other, int tag) {
    return !Recorder.ON
        && other >= 0
        && other < peers.size()
        && tag >= 0
        && !(data instanceof Buffer);
  }

  private Transfer prepareSend(Object data, int destination, int tag) {
    Transfer send = engine.borrow();
    engine.views.toRead(send.data, data);
    send.context = id;
    send.label = checked(tag);
    if (destination == NO_RANK) {
      send.done = true;
    } else {
      send.peer = peers.peer(peers.checked(destination, "destination"));
    }
    return send;
  }

  private Transfer start(Transfer send) {
    if (send.peer != null) {
      if (Recorder.ON) {
        Recorder.get().sending(rankOf(send), send);
      }
      send.peer.send(send);
    }
    return send;
  }

  private Transfer prepareReceive(Object data, int source, int tag) {
    Transfer receive = expect(source, tag);
    if (data instanceof Buffer) {
      receive.elastic = true;
    } else {
      engine.views.toWrite(receive.data, data);
    }
    return receive;
  }

  private Transfer expect(int source, int tag) {
    if (Recorder.ON) {
      Recorder.get().expecting(source);
    }
    Transfer receive = engine.borrow();
    receive.context = id;
    receive.label = tag == ANY_TAG ? ANY_TAG : checked(tag);
    receive.source = source;
    if (source == ANY_SOURCE) {
      receive.sources = peers;
    } else if (source == NO_RANK) {
      receive.shape = Shape.of(Shape.EAGER, Element.BYTE, 0);
      receive.done = true;
    } else {
      receive.peer = peers.peer(peers.checked(source, "source"));
    }
    return receive;
  }

  private Transfer post(Transfer receive, boolean probe) {
    if (!receive.done) {
      engine.matcher.post(receive, probe);
    }
    return receive;
  }

  private Status finishReceive(Transfer receive, Object data) {
    Status status = received(engine.finishOrThrow(receive), typed(data));
    engine.giveBack(receive);
    return status;
  }

  private Status probed(Transfer probe) {
    Status status = status(probe, Shape.count(probe.shape));
    if (Recorder.ON) {
      Recorder.get().found(status);
    }
    engine.giveBack(probe);
    return status;
  }

  private Status status(Transfer receive, long count) {
    int source =
        receive.source == ANY_SOURCE ? peers.rankOf(requireNonNull(receive.peer)) : receive.source;
    return engine.statuses.of(source, (int) receive.label, count);
  }

  private static @Nullable Buffer typed(Object data) {
    return data instanceof Buffer buffer ? buffer : null;
  }

  static int checked(int tag) {
    if (tag < 0) {
      throw new IllegalArgumentException("a tag must not be negative, but is " + tag);
    }
    return tag;
  }
}
