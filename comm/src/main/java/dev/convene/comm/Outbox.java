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
  private static final int LONGEST_EAGER = 64 << 10;
  private static final int WINDOW = 256 << 10;
  private static final int ENVELOPE_COST = 128;
  private static final Span NOTHING = new Span();

  private final Progress progress;
  private final Frame out = new Frame();

  // A send passes through these.
  private final Chain<Transfer> unsent = new Chain<>();
  private final Chain<Transfer> offered = new Chain<>();
  private final Chain<Transfer> streaming = new Chain<>();
  private final Chain<Transfer> flushing = new Chain<>();

  // The receive of an offer passes through these.
  private final Chain<Transfer> accepting = new Chain<>();
  private final Chain<Transfer> filling;

  private long credit = WINDOW;
  private long owed;
  private long offersMade;

  /** A receive goes on to {@code filling} once its acceptance has been written. */
  Outbox(Progress progress, Chain<Transfer> filling) {
    this.progress = progress;
    this.filling = filling;
  }

  /** Whether only the want of credit would keep a message from going at once. */
  boolean needsCredit(long bytes) {
    return bytes <= LONGEST_EAGER && credit < cost(bytes);
  }

  /** Begins a send now if it is its turn and there is room, and otherwise queues it. */
  void add(@Nullable Link to, Transfer send) {
    if (to != null && unsent.isEmpty() && begin(to, send)) {
      begun(to, send);
    } else {
      unsent.add(send);
    }
  }

  /** Writes a whole message if it is its turn, and there are credit and room for it. */
  boolean sendAtOnce(Link to, Span data, long context, long label, long total) {
    long shape = Shape.of(Shape.EAGER, data.element(), data.bytes());
    return unsent.isEmpty()
        && isEager(to, data.bytes())
        && writeFirst(to, shape, data, context, label, total);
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
  void owe(long bytes) {
    owed += cost(bytes);
  }

  /** The peer has paid back what it owed. */
  void repaid(long amount) {
    credit += amount;
  }

  /** A receive has met an offer of the peer's. */
  void accept(Transfer receive, long offer) {
    receive.number = offer;
    accepting.add(receive);
  }

  /** Writes credit or an acceptance, if the peer may be waiting for one. */
  void answer(Link to) {
    if (owed >= WINDOW / 4 || !accepting.isEmpty()) {
      write(to);
    }
  }

  void failAll(Fault fault) {
    for (Chain<Transfer> stage : List.of(unsent, offered, streaming, flushing, accepting)) {
      Transfer.failAll(stage, fault);
    }
  }

  /** The peer asks for so many bytes of an offer. */
  void accepted(long offer, long bytes) {
    Transfer send = offered.first();
    while (requireNonNull(send).number != offer) {
      send = send.next;
    }
    offered.remove(send);
    if (bytes == 0) {
      send.finish();
    } else {
      streaming.add(send);
    }
  }

  /** Writes at most one frame, and says whether anything moved. */
  boolean write(Link to) {
    if (!to.flush()) {
      return false;
    }
    Transfer next;
    if ((next = flushing.poll()) != null) {
      next.finish();
      return true;
    } else if (owed >= WINDOW / 4) {
      boolean written = signal(to, Shape.CREDIT, 0, owed);
      owed = written ? 0 : owed;
      return written;
    } else if ((next = accepting.first()) != null) {
      return writeAcceptance(to, next);
    } else if ((next = unsent.first()) != null && begin(to, next)) {
      unsent.remove(next);
      begun(to, next);
      return true;
    }
    return (next = streaming.first()) != null && stream(to, next);
  }

  /** Writes a send's first frame, and turns it into an offer if that is what was written. */
  private boolean begin(Link to, Transfer send) {
    long bytes = send.data.bytes();
    boolean offer = Shape.kind(send.shape) == Shape.EAGER && !isEager(to, bytes);
    long shape = offer ? Shape.of(Shape.OFFER, send.data.element(), bytes) : send.shape;
    if (!isReachable(send)
        || !writeFirst(to, shape, send.data, send.context, send.label, send.total)) {
      return false;
    }
    send.shape = shape;
    return true;
  }

  private boolean isEager(Link to, long bytes) {
    return bytes <= Math.min(LONGEST_EAGER, to.fragment) && credit >= cost(bytes);
  }

  private boolean writeFirst(Link to, long shape, Span data, long context, long label, long total) {
    out.context = context;
    out.label = label;
    out.total = total;
    out.shape = shape;
    out.size = Shape.kind(shape) == Shape.OFFER ? 0 : (int) data.bytes();
    boolean written = to.write(out, data, 0);
    credit -= written && Shape.kind(shape) == Shape.EAGER ? cost(out.size) : 0;
    return written;
  }

  private void begun(Link to, Transfer send) {
    if (Shape.kind(send.shape) == Shape.OFFER) {
      send.number = offersMade++;
      offered.add(send);
    } else {
      written(to, send);
    }
  }

  private boolean stream(Link to, Transfer send) {
    if (send.fault != null) {
      return retract(to, send, send.fault.toBytes());
    }
    out.shape = Shape.of(Shape.DATA, Element.BYTE, 0);
    out.size = (int) Math.min(to.fragmentOf(send.data.bytes()), send.data.bytes() - send.moved);
    if (!isReachable(send) || !to.write(out, send.data, send.moved)) {
      return false;
    }
    send.moved += out.size;
    if (send.moved == send.data.bytes()) {
      streaming.remove(send);
      written(to, send);
    }
    return true;
  }

  /** The call that began the send has thrown, so its memory is the program's again. */
  private boolean retract(Link to, Transfer send, byte[] why) {
    out.shape = Shape.of(Shape.RETRACT, Element.BYTE, why.length);
    out.size = why.length;
    return to.write(out, Span.of(why), 0) && streaming.remove(send);
  }

  /** A send is done only when its bytes will arrive with no further help from this process. */
  private void written(Link to, Transfer send) {
    if (to.flush()) {
      send.finish();
    } else {
      flushing.add(send);
    }
  }

  private boolean writeAcceptance(Link to, Transfer receive) {
    long bytes = receive.fault == null ? Shape.bytes(receive.shape) : 0;
    if (!signal(to, Shape.ACCEPT, receive.number, bytes)) {
      return false;
    }
    accepting.remove(receive);
    if (bytes == 0) {
      written(to, receive);
    } else {
      filling.add(receive);
    }
    return true;
  }

  private boolean signal(Link to, int kind, long label, long amount) {
    out.label = label;
    out.shape = Shape.of(kind, Element.BYTE, amount);
    out.size = 0;
    return to.write(out, NOTHING, 0);
  }

  private boolean isReachable(Transfer send) {
    boolean reachable = send.data.isReachable();
    if (!reachable) {
      progress.wakeWaiters();
    }
    return reachable;
  }

  private static long cost(long bytes) {
    return ENVELOPE_COST + bytes;
  }
}
