package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that this process has to write to one peer.
 *
 * <p>A short message goes at once, and costs credit that comes back when it has been received. Any
 * other, or one for which there is no credit, is only offered; its data follows when a receive has
 * accepted it, straight to that receive's memory. So what waits unreceived has a bound, and no
 * message ever blocks the link.
 */
final class Outbox {
  private static final int EAGER_LIMIT = 64 << 10;
  private static final int WINDOW = 256 << 10;
  private static final int ENVELOPE_COST = 128;
  private static final Span NO_PAYLOAD = new Span();

  private final ProgressEngine progress;
  private final Frame out = new Frame();

  // A send passes through these.
  private final IntrusiveQueue<Transfer> unsent = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> awaitingClearance = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> streaming = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> flushing = new IntrusiveQueue<>();

  // The receive of an offer passes through these.
  private final IntrusiveQueue<Transfer> toClear = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> awaitingData;

  private long credit = WINDOW;
  private long creditOwed;
  private long nextRendezvousId;

  /** A receive goes on to {@code filling} once its acceptance has been written. */
  Outbox(ProgressEngine progress, IntrusiveQueue<Transfer> awaitingData) {
    this.progress = progress;
    this.awaitingData = awaitingData;
  }

  /** Whether only the want of credit would keep a message from going at once. */
  boolean needsCredit(long bytes) {
    return bytes <= EAGER_LIMIT && credit < cost(bytes);
  }

  /** Begins a send now if it is its turn and there is room, and otherwise queues it. */
  void add(@Nullable Link link, Transfer send) {
    if (link != null && unsent.isEmpty() && begin(link, send)) {
      afterFirstFrame(link, send);
    } else {
      unsent.add(send);
    }
  }

  /** Writes a whole message if it is its turn, and there are credit and room for it. */
  boolean trySendEager(Link link, Span data, long contextId, long tag, long collectiveCount) {
    long control = ControlWord.of(ControlWord.EAGER, data.element(), data.bytes());
    return unsent.isEmpty()
        && isEager(link, data.bytes())
        && writeFirstFrame(link, control, data, contextId, tag, collectiveCount);
  }

  /** False if it has begun, or was never queued. */
  boolean withdraw(Transfer send) {
    return unsent.remove(send);
  }

  /** Whether nothing waits to be written, except for what has only been offered. */
  boolean isDrained() {
    return unsent.isEmpty() && streaming.isEmpty() && flushing.isEmpty();
  }

  /** An eager message of the peer's has been received. */
  void oweCredit(long bytes) {
    creditOwed += cost(bytes);
  }

  /** The peer has paid back what it owed. */
  void onCredit(long amount) {
    credit += amount;
  }

  /** A receive has met an offer of the peer's. */
  void clearToSend(Transfer receive, long rendezvousId) {
    receive.number = rendezvousId;
    toClear.add(receive);
  }

  /** Writes credit or an acceptance, if the peer may be waiting for one. */
  void writeReplies(Link link) {
    if (creditOwed >= WINDOW / 4 || !toClear.isEmpty()) {
      write(link);
    }
  }

  void failAll(CommFailure failure) {
    for (IntrusiveQueue<Transfer> stage :
        List.of(unsent, awaitingClearance, streaming, flushing, toClear)) {
      Transfer.failAll(stage, failure);
    }
  }

  /** The peer asks for so many bytes of an offer. */
  void onClearToSend(long rendezvousId, long bytes) {
    Transfer send = awaitingClearance.first();
    while (requireNonNull(send).number != rendezvousId) {
      send = send.next;
    }
    awaitingClearance.remove(send);
    if (bytes == 0) {
      send.finish();
    } else {
      streaming.add(send);
    }
  }

  /** Writes at most one frame, and says whether anything moved. */
  boolean write(Link link) {
    if (!link.flush()) {
      return false;
    }
    Transfer next;
    if ((next = flushing.poll()) != null) {
      next.finish();
      return true;
    } else if (creditOwed >= WINDOW / 4) {
      boolean written = writeControl(link, ControlWord.CREDIT, 0, creditOwed);
      creditOwed = written ? 0 : creditOwed;
      return written;
    } else if ((next = toClear.first()) != null) {
      return writeClearToSend(link, next);
    } else if ((next = unsent.first()) != null && begin(link, next)) {
      unsent.remove(next);
      afterFirstFrame(link, next);
      return true;
    }
    return (next = streaming.first()) != null && writeData(link, next);
  }

  /** Writes a send's first frame, and turns it into an offer if that is what was written. */
  private boolean begin(Link link, Transfer send) {
    long bytes = send.data.bytes();
    boolean rendezvousId =
        ControlWord.kind(send.control) == ControlWord.EAGER && !isEager(link, bytes);
    long control =
        rendezvousId
            ? ControlWord.of(ControlWord.REQUEST_TO_SEND, send.data.element(), bytes)
            : send.control;
    if (!isAccessible(send)
        || !writeFirstFrame(
            link, control, send.data, send.contextId, send.tag, send.collectiveCount)) {
      return false;
    }
    send.control = control;
    return true;
  }

  private boolean isEager(Link link, long bytes) {
    return bytes <= Math.min(EAGER_LIMIT, link.maxPayload) && credit >= cost(bytes);
  }

  private boolean writeFirstFrame(
      Link link, long control, Span data, long contextId, long tag, long collectiveCount) {
    out.contextId = contextId;
    out.tag = tag;
    out.collectiveCount = collectiveCount;
    out.control = control;
    out.size = ControlWord.kind(control) == ControlWord.REQUEST_TO_SEND ? 0 : (int) data.bytes();
    boolean written = link.write(out, data, 0);
    credit -= written && ControlWord.kind(control) == ControlWord.EAGER ? cost(out.size) : 0;
    return written;
  }

  private void afterFirstFrame(Link link, Transfer send) {
    if (ControlWord.kind(send.control) == ControlWord.REQUEST_TO_SEND) {
      send.number = nextRendezvousId++;
      awaitingClearance.add(send);
    } else {
      completeWhenFlushed(link, send);
    }
  }

  private boolean writeData(Link link, Transfer send) {
    if (send.failure != null) {
      return writeAbort(link, send, send.failure.toBytes());
    }
    out.control = ControlWord.of(ControlWord.DATA, Element.BYTE, 0);
    out.size = (int) Math.min(link.payloadFor(send.data.bytes()), send.data.bytes() - send.moved);
    if (!isAccessible(send) || !link.write(out, send.data, send.moved)) {
      return false;
    }
    send.moved += out.size;
    if (send.moved == send.data.bytes()) {
      streaming.remove(send);
      completeWhenFlushed(link, send);
    }
    return true;
  }

  /** The call that began the send has thrown, so its memory is the program's again. */
  private boolean writeAbort(Link link, Transfer send, byte[] reason) {
    out.control = ControlWord.of(ControlWord.ABORT_SEND, Element.BYTE, reason.length);
    out.size = reason.length;
    return link.write(out, Span.of(reason), 0) && streaming.remove(send);
  }

  /** A send is done only when its bytes will arrive with no further help from this process. */
  private void completeWhenFlushed(Link link, Transfer send) {
    if (link.flush()) {
      send.finish();
    } else {
      flushing.add(send);
    }
  }

  private boolean writeClearToSend(Link link, Transfer receive) {
    long bytes = receive.failure == null ? ControlWord.bytes(receive.control) : 0;
    if (!writeControl(link, ControlWord.CLEAR_TO_SEND, receive.number, bytes)) {
      return false;
    }
    toClear.remove(receive);
    if (bytes == 0) {
      completeWhenFlushed(link, receive);
    } else {
      awaitingData.add(receive);
    }
    return true;
  }

  private boolean writeControl(Link link, int kind, long tag, long amount) {
    out.tag = tag;
    out.control = ControlWord.of(kind, Element.BYTE, amount);
    out.size = 0;
    return link.write(out, NO_PAYLOAD, 0);
  }

  private boolean isAccessible(Transfer send) {
    boolean accessible = send.data.isAccessible();
    if (!accessible) {
      progress.wakeWaiters();
    }
    return accessible;
  }

  private static long cost(long bytes) {
    return ENVELOPE_COST + bytes;
  }
}
