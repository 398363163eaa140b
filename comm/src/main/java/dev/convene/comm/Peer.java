package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.Member;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The protocol with one other process.
 *
 * <p>A short message goes at once, and costs credit that comes back when it has been received. Any
 * other, or one for which there is no credit, is only offered; its data follows when a receive has
 * accepted it, straight to that receive's memory. So what waits unreceived has a bound, and no
 * message ever blocks the link.
 */
final class Peer {
  private static final int LONGEST_EAGER = 64 << 10;
  private static final int WINDOW = 256 << 10;
  private static final int ENVELOPE_COST = 128;
  private static final Span NOTHING = new Span();

  final Proc name;
  final Member member;
  final Chain<Transfer> posted = new Chain<>();
  final Chain<Stray> strays = new Chain<>();

  /** Why nothing more will come from it. */
  @Nullable Fault loss;

  /** Whether it was lost without having closed its world. */
  boolean died;

  @Nullable Link link;

  private final Engine engine;
  private final Frame in = new Frame();
  private final Frame out = new Frame();

  // A send passes through these.
  private final Chain<Transfer> unsent = new Chain<>();
  private final Chain<Transfer> offered = new Chain<>();
  private final Chain<Transfer> streaming = new Chain<>();
  private final Chain<Transfer> flushing = new Chain<>();

  // The receive of an offer passes through these.
  private final Chain<Transfer> accepting = new Chain<>();
  private final Chain<Transfer> filling = new Chain<>();

  private boolean dialed;
  private long credit = WINDOW;
  private long owed;
  private long offersMade;
  private long offersSeen;

  Peer(Engine engine, Proc name, Member member) {
    this.engine = engine;
    this.name = name;
    this.member = member;
  }

  void dial() {
    if (!dialed && link == null && loss == null) {
      dialed = true;
      engine.dial(this);
    }
  }

  /** Starts a send of the transfer's data. */
  void send(Transfer send) {
    long bytes = send.data.bytes();
    send.shape = Shape.of(Shape.EAGER, send.data.element(), bytes);
    // A rank that only sends would otherwise never see its credit come back.
    for (boolean more = bytes <= LONGEST_EAGER; more && credit < cost(bytes); ) {
      more = pump(true);
    }
    enqueue(send);
  }

  /** Sends a frame that is no message, and that nobody waits for. */
  void tell(int kind, long context, long label, long total, byte[] text) {
    Transfer note = new Transfer(engine);
    note.data.aimAtArray(text, Element.BYTE, 0, text.length);
    note.shape = Shape.of(kind, Element.BYTE, text.length);
    note.context = context;
    note.label = label;
    note.total = total;
    enqueue(note);
  }

  /** False if it has begun, or was never queued. */
  boolean withdraw(Transfer send) {
    return unsent.remove(send);
  }

  /** Whether nothing waits to be written, except for what has only been offered. */
  boolean isDrained() {
    return unsent.isEmpty() && streaming.isEmpty() && flushing.isEmpty();
  }

  /**
   * Moves at most one frame each way, and says whether any moved.
   *
   * @param fill whether to spend a system call on looking for one
   */
  boolean pump(boolean fill) {
    Link open = link;
    if (open == null) {
      return false;
    }
    boolean arrived = open.peek(in);
    if (!arrived && fill && open.isRemote()) {
      open.fill();
      arrived = open.peek(in);
    }
    if (!arrived && open.hasEnded()) {
      lose("has ended without closing its world", true);
      return true;
    }
    boolean read = arrived && read(open);
    return (link != null && write(open)) || read;
  }

  /** Goes on with a receive that has met its message, whose payload is here if it is eager. */
  void complete(Transfer receive, MemorySegment memory, long at, long offer) {
    if (Shape.kind(receive.shape) == Shape.EAGER) {
      long bytes = Shape.bytes(receive.shape);
      receive.deliver(memory, at, bytes);
      receive.finish();
      owed += cost(bytes);
    } else if (loss != null) {
      receive.fail(loss);
    } else {
      receive.number = offer;
      accepting.add(receive);
    }
    if (link != null && (owed >= WINDOW / 4 || !accepting.isEmpty())) {
      write(link);
    }
  }

  void lose(String how, boolean dead) {
    Fault fault = new Fault(Reason.PEER_LOST, this + " " + how);
    loss = fault;
    died = dead;
    engine.lost(this, fault);
    for (Chain<Transfer> stage :
        List.of(posted, unsent, offered, streaming, flushing, accepting, filling)) {
      for (Transfer transfer = stage.poll(); transfer != null; transfer = stage.poll()) {
        transfer.fail(fault);
      }
    }
  }

  @Override
  public String toString() {
    return name.job().equals(engine.self().name.job()) ? "rank " + name.rank() : name.toString();
  }

  private void enqueue(Transfer send) {
    if (loss != null) {
      send.fail(loss);
    } else if (link == null || !unsent.isEmpty() || !begin(link, send)) {
      unsent.add(send);
      dial();
    } else {
      begun(link, send);
    }
  }

  private boolean read(Link from) {
    int kind = Shape.kind(in.shape);
    if (kind <= Shape.OFFER ? !readMessage(from, kind) : kind == Shape.DATA && !readData(from)) {
      // The memory is confined to another thread, which must do this itself.
      engine.wakeWaiters();
      return false;
    } else if (kind > Shape.OFFER && kind != Shape.DATA) {
      readNote(from, kind);
    }
    from.consume(in);
    return true;
  }

  private boolean readMessage(Link from, int kind) {
    Transfer receive = engine.matcher.receiveFor(this, in);
    if (receive != null && in.size > 0 && !receive.data.isReachable()) {
      return false;
    }
    long offer = kind == Shape.OFFER ? offersSeen++ : -1;
    if (receive == null) {
      engine.matcher.keep(this, in, from.memory, offer);
    } else {
      engine.matcher.withdraw(receive);
      receive.meet(this, in.label, in.shape, in.total);
      complete(receive, from.memory, in.payload, offer);
    }
    return true;
  }

  private boolean readData(Link from) {
    Transfer receive = requireNonNull(filling.first());
    if (receive.fault == null && !receive.data.isReachable()) {
      return false;
    }
    receive.deliver(from.memory, in.payload, in.size);
    if (receive.moved == Shape.bytes(receive.shape)) {
      filling.remove(receive);
      receive.finish();
    }
    return true;
  }

  private void readNote(Link from, int kind) {
    switch (kind) {
      case Shape.ACCEPT -> accepted(in.label, Shape.bytes(in.shape));
      case Shape.CREDIT -> credit += Shape.bytes(in.shape);
      case Shape.QUERY ->
          engine.team(in.context).ifPresent(t -> t.answer(this, in.label, in.total));
      case Shape.FAULT -> engine.team(in.context).ifPresent(t -> t.hear(faultIn(from)));
      case Shape.RETRACT -> requireNonNull(filling.poll()).fail(faultIn(from));
      case Shape.GOODBYE -> lose("has closed its world", false);
      default -> lose("sent a frame of the unknown kind " + kind, true);
    }
  }

  private Fault faultIn(Link from) {
    return Fault.fromBytes(from.memory.asSlice(in.payload, in.size));
  }

  private void accepted(long offer, long bytes) {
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

  private boolean write(Link to) {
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
      return accept(to, next);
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
    boolean message = Shape.kind(send.shape) == Shape.EAGER;
    boolean offer =
        message && (bytes > Math.min(LONGEST_EAGER, to.fragment) || credit < cost(bytes));
    out.context = send.context;
    out.label = send.label;
    out.total = send.total;
    out.shape = offer ? Shape.of(Shape.OFFER, send.data.element(), bytes) : send.shape;
    out.size = offer ? 0 : (int) bytes;
    if (!isReachable(send) || !to.write(out, send.data, 0)) {
      return false;
    }
    send.shape = out.shape;
    credit -= message && !offer ? cost(bytes) : 0;
    return true;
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
    out.size = (int) Math.min(to.fragment, send.data.bytes() - send.moved);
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

  private boolean accept(Link to, Transfer receive) {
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
      engine.wakeWaiters();
    }
    return reachable;
  }

  private static long cost(long bytes) {
    return ENVELOPE_COST + bytes;
  }
}
