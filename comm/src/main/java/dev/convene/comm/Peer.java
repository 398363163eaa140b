package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.Matcher.UnexpectedMessage;
import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Element;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.Member;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Another process: its link, its matching queues, and the reading of its frames. Its {@link Outbox}
 * writes the frames to it, and describes the protocols.
 *
 * <p>A peer connects when a send or a receive first names it. It is lost when it sends {@link
 * ControlWord#CLOSE}, when its link ends, or when the connection fails. Every transfer that waits
 * for it then fails, but its eager messages in the unexpected queue can still be received.
 */
final class Peer {
  static final String CLOSED = "has closed its world";

  final Proc name;
  final Member member;
  final Outbox outbox;
  final IntrusiveQueue<Transfer> posted = new IntrusiveQueue<>();
  final IntrusiveQueue<UnexpectedMessage> unexpected = new IntrusiveQueue<>();

  /** Why the peer is lost, or null if it is not. */
  @Nullable CommFailure loss;

  /** Whether the peer was lost without closing its world. */
  boolean died;

  @Nullable Link link;

  private final Endpoint endpoint;
  private final Frame in = new Frame();

  /** The rendezvous receives whose clear-to-send was written. Their data comes in this order. */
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
    int kind = send.synchronous ? ControlWord.REQUEST_TO_SEND : ControlWord.EAGER;
    send.control = ControlWord.of(kind, send.data.element(), bytes);
    // Read the peer's frames, or a rank that only sends would never see its credit return.
    for (boolean more = true; more && outbox.needsCredit(bytes); ) {
      more = poll(true);
    }
    enqueue(send);
  }

  /** Queues a control frame behind the earlier sends. Nobody waits for its completion. */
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
   * Reads at most one frame and writes at most one. Returns whether anything moved.
   *
   * @param readSocket whether a TCP link may make a system call to look for a frame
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

  /** Continues a receive that has matched. An eager message's payload is in {@code memory}. */
  void onMatch(Transfer receive, Area memory, int at, long rendezvousId) {
    if (ControlWord.kind(receive.control) == ControlWord.EAGER) {
      int bytes = (int) ControlWord.bytes(receive.control);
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
    boolean taken = true;
    switch (kind) {
      case ControlWord.EAGER, ControlWord.REQUEST_TO_SEND -> taken = readMessage(from, kind);
      case ControlWord.DATA -> taken = readData(from);
      default -> readControl(from, kind);
    }
    if (!taken) {
      // The receive's memory is confined to another thread, which must read this frame.
      endpoint.progress.wakeWaiters();
      return false;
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
      assert kind != ControlWord.EAGER || outbox.isWithinWindow(unexpected)
          : "the peer has sent more than its credit";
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
          collectiveContext()
              .ifPresent(context -> context.onQuery(this, in.tag, in.collectiveCount));
      case ControlWord.COLLECTIVE_FAILURE ->
          collectiveContext().ifPresent(context -> context.fail(readFailure(from)));
      case ControlWord.ABORT_SEND -> requireNonNull(awaitingData.poll()).fail(readFailure(from));
      case ControlWord.CLOSE -> markLost(CLOSED, false);
      default -> markLost("sent a frame of the unknown kind " + kind, true);
    }
  }

  private Optional<CollectiveContext> collectiveContext() {
    return Optional.ofNullable(endpoint.collectiveContexts.get(in.contextId));
  }

  private CommFailure readFailure(Link from) {
    return CommFailure.fromBytes(from.memory().segment.asSlice(in.payload, in.size));
  }
}
