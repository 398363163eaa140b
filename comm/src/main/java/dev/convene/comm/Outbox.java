package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.Matcher.UnexpectedMessage;
import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The frames that this process has to write to one peer, and the flow control between the two.
 *
 * <pre>
 *             sender                       receiver
 * eager       EAGER (envelope, data)  --&gt;  matches now, or copies to the unexpected queue
 *                                     &lt;--  CREDIT, once a quarter of the window is received
 *
 * rendezvous  REQUEST_TO_SEND         --&gt;  matches now, or queues the envelope
 *                                     &lt;--  CLEAR_TO_SEND (id, bytes), once it has matched
 *             DATA, DATA, ...         --&gt;  copies straight to the receive's memory
 * </pre>
 *
 * <p>A message is eager if it is short, is not synchronous, and the sender has credit for it. Any
 * other message uses the rendezvous, so a send never waits for credit. Both ends count the requests
 * to send, and that count is the rendezvous id. A clear-to-send for 0 bytes ends the send: the
 * message is empty, or the receive drops it. If a sender gives up, ABORT_SEND replaces the rest of
 * the data.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>For each direction, these add up to {@link #WINDOW}: the sender's credit, the cost of the
 *       eager messages in the link and in the unexpected queue, the credit that the receiver owes,
 *       and the credit in the link. So the window bounds the receiver's memory.
 *   <li>The receiver always has a place for the next frame, so an unreceived message never blocks
 *       the link.
 *   <li>Envelopes are written in the order of the sends. Data is written in the order of the
 *       clear-to-send frames, one message after the other, so DATA needs no id.
 *   <li>A transfer is in at most one queue.
 * </ul>
 *
 * <p>Caveats: credit returns in batches, so up to a quarter of the window may stay owed. A transfer
 * on confined memory holds up its queue until the owner thread is in a call.
 */
final class Outbox {
  private static final int EAGER_LIMIT = 64 << 10;

  /** The credit that a sender starts with, in bytes. */
  private static final int WINDOW = 256 << 10;

  /** What an eager message costs beyond its data, so that empty messages are bounded too. */
  private static final int ENVELOPE_COST = 128;

  private static final Span NO_PAYLOAD = new Span();

  private final ProgressEngine progress;
  private final Frame out = new Frame();

  // The stages of a send. An eager send skips the second and the third.
  private final IntrusiveQueue<Transfer> unsent = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> awaitingClearance = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> streaming = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> flushing = new IntrusiveQueue<>();

  // The stages of a rendezvous receive.
  private final IntrusiveQueue<Transfer> toClear = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> awaitingData;

  private long credit = WINDOW;
  private long creditOwed;
  private long nextRendezvousId;

  /** A receive moves to {@code awaitingData} once its clear-to-send is written. */
  Outbox(ProgressEngine progress, IntrusiveQueue<Transfer> awaitingData) {
    this.progress = progress;
    this.awaitingData = awaitingData;
  }

  /** Whether a message is short enough to be eager, but lacks the credit. */
  boolean needsCredit(long bytes) {
    return bytes <= EAGER_LIMIT && credit < cost(bytes);
  }

  /** Begins a send if no earlier send is queued and the link has room. Otherwise queues it. */
  void add(@Nullable Link link, Transfer send) {
    if (link != null && unsent.isEmpty() && begin(link, send)) {
      afterFirstFrame(link, send);
    } else {
      unsent.add(send);
    }
  }

  /** Writes an eager message if no earlier send is queued, and there are credit and room. */
  boolean trySendEager(Link link, Span data, long contextId, long tag, long collectiveCount) {
    long control = ControlWord.of(ControlWord.EAGER, data.element(), data.bytes());
    return unsent.isEmpty()
        && isEager(link, data.bytes())
        && writeFirstFrame(link, control, data, contextId, tag, collectiveCount);
  }

  /** Removes a queued send. False if it has begun, or was never queued. */
  boolean withdraw(Transfer send) {
    return unsent.remove(send);
  }

  /** The number of sends that are queued, or that wait for a receive to match their envelope. */
  int unmatched() {
    return unsent.size() + awaitingClearance.size();
  }

  /** Whether all sends are written, apart from those that wait for a clear-to-send. */
  boolean isDrained() {
    return unsent.isEmpty() && streaming.isEmpty() && flushing.isEmpty();
  }

  /** Notes that the program has received an eager message from the peer. */
  void oweCredit(long bytes) {
    creditOwed += cost(bytes);
    assert creditOwed <= WINDOW : "the peer has sent more than its credit";
  }

  void onCredit(long amount) {
    credit += amount;
    assert amount > 0 && credit <= WINDOW : "the peer has returned credit that was not spent";
  }

  /** Whether the peer's unexpected messages and the credit owed to it fit its window. */
  boolean isWithinWindow(IntrusiveQueue<UnexpectedMessage> unexpected) {
    long spent = creditOwed;
    for (UnexpectedMessage each = unexpected.first(); each != null; each = each.next) {
      if (ControlWord.kind(each.control) == ControlWord.EAGER) {
        spent += cost(ControlWord.bytes(each.control));
      }
    }
    return spent <= WINDOW;
  }

  /** Queues the clear-to-send of a receive that has matched a rendezvous message. */
  void clearToSend(Transfer receive, long rendezvousId) {
    receive.number = rendezvousId;
    toClear.add(receive);
  }

  /** Writes credit or a clear-to-send, if one is due. */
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

  /** The peer has matched a rendezvous message, and asks for all of its bytes or for none. */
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

  /** Writes at most one frame, and returns whether anything moved. */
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

  /** Chooses the protocol and writes a send's first frame. False if it cannot be written yet. */
  private boolean begin(Link link, Transfer send) {
    long bytes = send.data.bytes();
    boolean rendezvous =
        ControlWord.kind(send.control) == ControlWord.EAGER && !isEager(link, bytes);
    long control =
        rendezvous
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
    boolean written = writeFrame(link, data, 0);
    credit -= written && ControlWord.kind(control) == ControlWord.EAGER ? cost(out.size) : 0;
    assert credit >= 0 : "an eager message was sent without credit";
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
    if (!isAccessible(send) || !writeFrame(link, send.data, send.moved)) {
      return false;
    }
    send.moved += out.size;
    if (send.moved == send.data.bytes()) {
      streaming.remove(send);
      completeWhenFlushed(link, send);
    }
    return true;
  }

  /** Ends a send whose call has thrown. Its memory belongs to the program again. */
  private boolean writeAbort(Link link, Transfer send, byte[] reason) {
    out.control = ControlWord.of(ControlWord.ABORT_SEND, Element.BYTE, reason.length);
    out.size = reason.length;
    return writeFrame(link, Span.of(reason), 0) && streaming.remove(send);
  }

  /** A transfer is complete only when its last frame has left this process. */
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
    return writeFrame(link, NO_PAYLOAD, 0);
  }

  /**
   * A link takes a frame only once the previous one has left, which completes that one's transfer.
   * Left for the next poll, the transfer would fail if the peer had received it and closed.
   */
  private boolean writeFrame(Link link, Span data, long from) {
    if (!link.write(out, data, from)) {
      return false;
    }
    Transfer flushed = flushing.poll();
    if (flushed != null) {
      flushed.finish();
    }
    return true;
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
