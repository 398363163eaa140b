package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Element;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.Member;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Another process: what comes from it, and its loss. What goes to it is in its {@link Outbox}. */
final class Peer {
  static final String CLOSED = "has closed its world";

  final Proc name;
  final Member member;
  final Outbox outbox;
  final IntrusiveQueue<Transfer> posted = new IntrusiveQueue<>();
  final IntrusiveQueue<UnexpectedMessage> unexpected = new IntrusiveQueue<>();

  /** Why nothing more will come from it. */
  @Nullable CommFailure loss;

  /** Whether it was lost without having closed its world. */
  boolean died;

  @Nullable Link link;

  private final Endpoint endpoint;
  private final Frame in = new Frame();

  /** The receives whose offers have been accepted, in the order in which their data comes. */
  private final IntrusiveQueue<Transfer> awaitingData = new IntrusiveQueue<>();

  private boolean connecting;
  private long nextRendezvousId;

  Peer(Endpoint endpoint, Proc name, Member member) {
    this.endpoint = endpoint;
    this.name = name;
    this.member = member;
    outbox = new Outbox(endpoint.progress, awaitingData);
  }

  void connect() {
    if (!connecting && link == null && loss == null) {
      connecting = true;
      endpoint.connect(this);
    }
  }

  /** Starts a send of the transfer's data. */
  void send(Transfer send) {
    long bytes = send.data.bytes();
    send.control = ControlWord.of(ControlWord.EAGER, send.data.element(), bytes);
    // A rank that only sends would otherwise never see its credit come back.
    for (boolean more = true; more && outbox.needsCredit(bytes); ) {
      more = poll(true);
    }
    enqueue(send);
  }

  /** Sends a frame that is no message, and that nobody waits for. */
  void sendControl(int kind, long contextId, long tag, long collectiveCount, byte[] text) {
    Transfer frame = new Transfer(endpoint);
    frame.data.wrapArray(text, Element.BYTE, 0, text.length);
    frame.control = ControlWord.of(kind, Element.BYTE, text.length);
    frame.contextId = contextId;
    frame.tag = tag;
    frame.collectiveCount = collectiveCount;
    enqueue(frame);
  }

  /**
   * Moves at most one frame each way, and says whether any moved.
   *
   * @param fill whether to spend a system call on looking for one
   */
  boolean poll(boolean readSocket) {
    Link open = link;
    if (open == null) {
      return false;
    }
    boolean arrived = open.peek(in);
    if (!arrived && readSocket && open.isRemote()) {
      open.readSocket();
      arrived = open.peek(in);
    }
    if (!arrived && open.hasEnded()) {
      markLost("has ended without closing its world", true);
      return true;
    }
    boolean read = arrived && read(open);
    return (link != null && outbox.write(open)) || read;
  }

  /** Goes on with a receive that has met its message, whose payload is here if it is eager. */
  void onMatch(Transfer receive, MemorySegment memory, long at, long rendezvousId) {
    if (ControlWord.kind(receive.control) == ControlWord.EAGER) {
      long bytes = ControlWord.bytes(receive.control);
      receive.deliver(memory, at, bytes);
      receive.finish();
      outbox.oweCredit(bytes);
    } else if (loss != null) {
      receive.fail(loss);
    } else {
      outbox.clearToSend(receive, rendezvousId);
    }
    if (link != null) {
      outbox.writeReplies(link);
    }
  }

  void markLost(String how, boolean dead) {
    CommFailure failure = new CommFailure(Reason.PEER_LOST, this + " " + how);
    loss = failure;
    died = dead;
    endpoint.onPeerLost(this, failure);
    Transfer.failAll(posted, failure);
    Transfer.failAll(awaitingData, failure);
    outbox.failAll(failure);
  }

  @Override
  public String toString() {
    return name.job().equals(endpoint.self().name.job()) ? "rank " + name.rank() : name.toString();
  }

  private void enqueue(Transfer send) {
    if (loss != null) {
      send.fail(loss);
    } else {
      outbox.add(link, send);
      connect();
    }
  }

  private boolean read(Link from) {
    int kind = ControlWord.kind(in.control);
    if (kind <= ControlWord.REQUEST_TO_SEND
        ? !readMessage(from, kind)
        : kind == ControlWord.DATA && !readData(from)) {
      // The memory is confined to another thread, which must do this itself.
      endpoint.progress.wakeWaiters();
      return false;
    } else if (kind > ControlWord.REQUEST_TO_SEND && kind != ControlWord.DATA) {
      readControl(from, kind);
    }
    from.consume(in);
    return true;
  }

  private boolean readMessage(Link from, int kind) {
    Transfer receive = endpoint.matcher.findPosted(this, in);
    if (receive != null && in.size > 0 && !receive.data.isAccessible()) {
      return false;
    }
    long rendezvousId = kind == ControlWord.REQUEST_TO_SEND ? nextRendezvousId++ : -1;
    if (receive == null) {
      endpoint.matcher.addUnexpected(this, in, from.memory(), rendezvousId);
    } else {
      endpoint.matcher.withdraw(receive);
      receive.match(this, in.tag, in.control, in.collectiveCount);
      onMatch(receive, from.memory(), in.payload, rendezvousId);
    }
    return true;
  }

  private boolean readData(Link from) {
    Transfer receive = requireNonNull(awaitingData.first());
    if (receive.failure == null && !receive.data.isAccessible()) {
      return false;
    }
    receive.deliver(from.memory(), in.payload, in.size);
    if (receive.moved == ControlWord.bytes(receive.control)) {
      awaitingData.remove(receive);
      receive.finish();
    }
    return true;
  }

  private void readControl(Link from, int kind) {
    switch (kind) {
      case ControlWord.CLEAR_TO_SEND -> outbox.onClearToSend(in.tag, ControlWord.bytes(in.control));
      case ControlWord.CREDIT -> outbox.onCredit(ControlWord.bytes(in.control));
      case ControlWord.COLLECTIVE_QUERY ->
          collectiveContext().ifPresent(t -> t.onQuery(this, in.tag, in.collectiveCount));
      case ControlWord.COLLECTIVE_FAILURE ->
          collectiveContext().ifPresent(t -> t.onFailure(readFailure(from)));
      case ControlWord.ABORT_SEND -> requireNonNull(awaitingData.poll()).fail(readFailure(from));
      case ControlWord.CLOSE -> markLost(CLOSED, false);
      default -> markLost("sent a frame of the unknown kind " + kind, true);
    }
  }

  private Optional<CollectiveContext> collectiveContext() {
    return Optional.ofNullable(endpoint.collectiveContexts.get(in.contextId));
  }

  private CommFailure readFailure(Link from) {
    return CommFailure.fromBytes(from.memory().asSlice(in.payload, in.size));
  }
}
