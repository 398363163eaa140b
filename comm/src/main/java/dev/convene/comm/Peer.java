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
  final Chain<Transfer> posted = new Chain<>();
  final Chain<Stray> strays = new Chain<>();

  /** Why nothing more will come from it. */
  @Nullable Fault loss;

  /** Whether it was lost without having closed its world. */
  boolean died;

  @Nullable Link link;

  private final Engine engine;
  private final Frame in = new Frame();

  /** The receives whose offers have been accepted, in the order in which their data comes. */
  private final Chain<Transfer> filling = new Chain<>();

  private boolean dialed;
  private long offersSeen;

  Peer(Engine engine, Proc name, Member member) {
    this.engine = engine;
    this.name = name;
    this.member = member;
    outbox = new Outbox(engine.progress, filling);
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
    for (boolean more = true; more && outbox.needsCredit(bytes); ) {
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
    return (link != null && outbox.write(open)) || read;
  }

  /** Goes on with a receive that has met its message, whose payload is here if it is eager. */
  void complete(Transfer receive, MemorySegment memory, long at, long offer) {
    if (Shape.kind(receive.shape) == Shape.EAGER) {
      long bytes = Shape.bytes(receive.shape);
      receive.deliver(memory, at, bytes);
      receive.finish();
      outbox.owe(bytes);
    } else if (loss != null) {
      receive.fail(loss);
    } else {
      outbox.accept(receive, offer);
    }
    if (link != null) {
      outbox.answer(link);
    }
  }

  void lose(String how, boolean dead) {
    Fault fault = new Fault(Reason.PEER_LOST, this + " " + how);
    loss = fault;
    died = dead;
    engine.lost(this, fault);
    Transfer.failAll(posted, fault);
    Transfer.failAll(filling, fault);
    outbox.failAll(fault);
  }

  @Override
  public String toString() {
    return name.job().equals(engine.self().name.job()) ? "rank " + name.rank() : name.toString();
  }

  private void enqueue(Transfer send) {
    if (loss != null) {
      send.fail(loss);
    } else {
      outbox.add(link, send);
      dial();
    }
  }

  private boolean read(Link from) {
    int kind = Shape.kind(in.shape);
    if (kind <= Shape.OFFER ? !readMessage(from, kind) : kind == Shape.DATA && !readData(from)) {
      // The memory is confined to another thread, which must do this itself.
      engine.progress.wakeWaiters();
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
      engine.matcher.keep(this, in, from.memory(), offer);
    } else {
      engine.matcher.withdraw(receive);
      receive.meet(this, in.label, in.shape, in.total);
      complete(receive, from.memory(), in.payload, offer);
    }
    return true;
  }

  private boolean readData(Link from) {
    Transfer receive = requireNonNull(filling.first());
    if (receive.fault == null && !receive.data.isReachable()) {
      return false;
    }
    receive.deliver(from.memory(), in.payload, in.size);
    if (receive.moved == Shape.bytes(receive.shape)) {
      filling.remove(receive);
      receive.finish();
    }
    return true;
  }

  private void readNote(Link from, int kind) {
    switch (kind) {
      case Shape.ACCEPT -> outbox.accepted(in.label, Shape.bytes(in.shape));
      case Shape.CREDIT -> outbox.repaid(Shape.bytes(in.shape));
      case Shape.QUERY -> team().ifPresent(t -> t.answer(this, in.label, in.total));
      case Shape.FAULT -> team().ifPresent(t -> t.hear(faultIn(from)));
      case Shape.RETRACT -> requireNonNull(filling.poll()).fail(faultIn(from));
      case Shape.GOODBYE -> lose(CLOSED, false);
      default -> lose("sent a frame of the unknown kind " + kind, true);
    }
  }

  private Optional<Team> team() {
    return Optional.ofNullable(engine.teams.get(in.context));
  }

  private Fault faultIn(Link from) {
    return Fault.fromBytes(from.memory().asSlice(in.payload, in.size));
  }
}
