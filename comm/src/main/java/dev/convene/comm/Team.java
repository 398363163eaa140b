package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a communicator's collectives are made of: messages that carry the call's signature, in a
 * context of their own.
 *
 * <p>Ranks that disagree may wait for each other without any message meeting. So one that has
 * waited long tells its peer what it waits in, and the peer compares that with its own recent
 * calls. After any failure the ranks are out of step, and every further collective fails too.
 */
final class Team {
  private static final int REMEMBERED = 16;
  private static final int MOST_RETIRED = 64;

  final int rank;
  final int size;
  final Fold fold = new Fold();
  String name;

  private final Engine engine;
  private final Group group;
  private final long context;
  private final List<Transfer> started = new ArrayList<>();
  private final long[] signatures = new long[REMEMBERED];
  private final long[] totals = new long[REMEMBERED];
  private int turn;
  private long signature;
  private long total;
  private boolean closed;
  private @Nullable Fault broken;

  Team(Engine engine, Group group, long id, String name) {
    this.engine = engine;
    this.group = group;
    this.name = name;
    context = ~id;
    rank = group.members.indexOf(engine.self().member);
    size = group.size();
    engine.teams.put(context, this);
  }

  /** It stays a while, or if broken for good, to tell the ranks that still wait for it. */
  void close() {
    closed = true;
    engine.retired.addLast(this);
    if (engine.retired.size() > MOST_RETIRED) {
      Team oldest = engine.retired.removeFirst();
      if (oldest.broken == null) {
        engine.teams.remove(oldest.context);
      }
    }
  }

  /** Begins a collective. All ranks must give the same arguments. */
  void open(Operation operation, @Nullable Op op, Element element, long count, int root) {
    if (broken != null) {
      throw broken.toException();
    }
    signature = Signature.of(++turn, operation, op == null ? 0 : op.code, element, root);
    total = count;
    signatures[turn & (REMEMBERED - 1)] = signature;
    totals[turn & (REMEMBERED - 1)] = total;
    if (op != null) {
      fold.prepare(op, element);
    }
  }

  /** Begins a collective that has no data of the program's. */
  void open(Operation operation, int root) {
    open(operation, null, Element.BYTE, Signature.NONE, root);
  }

  /** The rank this many places on, round the ring. */
  int ahead(int distance) {
    return Math.floorMod(rank + distance, size);
  }

  void send(Span data, long from, long count, int to) {
    Peer peer = group.peer(to);
    engine.shortcut.data.aimAt(data, from, count);
    if (!engine.shortcut.send(peer, context, signature, total)) {
      peer.send(start(data, from, count, to));
    }
  }

  void receive(Span data, long from, long count, int source) {
    engine.matcher.post(start(data, from, count, source), false);
  }

  /** Receives all of the data, and waits for that and for all else that was started. */
  void receiveAndAwait(Span data, int source) {
    if (started.isEmpty()) {
      engine.shortcut.data.aimAt(data, 0, data.count());
      if (engine.shortcut.receive(group.peer(source), context, signature, total)
          != Shortcut.MISSED) {
        return;
      }
    }
    receive(data, 0, data.count(), source);
    await();
  }

  /** Combines what it receives with what is there. Only one such may be under way. */
  void receiveAndFold(Span data, long from, long count, int source) {
    Transfer receive = start(data, from, count, source);
    receive.fold = fold.order(source < rank);
    engine.matcher.post(receive, false);
  }

  /** Combines another rank's elements with this rank's. */
  void fold(Span data, Span theirs, int source) {
    fold.order(source < rank).accept(data, theirs);
    checkFold();
  }

  /** Waits for all that was started. */
  void await() {
    for (int i = 0; i < started.size(); i++) {
      Transfer transfer = started.get(i);
      engine.finish(transfer);
      if (transfer.fault != null) {
        throw fail(transfer.fault);
      }
    }
    while (!started.isEmpty()) {
      engine.giveBack(started.removeLast());
    }
    checkFold();
  }

  /** Ends the collective, and all later ones. */
  CommException fail(Fault fault) {
    broken = broken == null ? fault : broken;
    started.forEach(transfer -> engine.abandon(transfer, fault));
    started.clear();
    return engine.raise(broken);
  }

  /** What is wrong with the message that a receive has met. */
  @Nullable Fault check(Transfer receive, long theirs, long theirTotal) {
    boolean agreed = theirs == signature && theirTotal == total;
    if (agreed && Shape.bytes(receive.shape) == receive.data.bytes()) {
      return null;
    }
    Peer source = requireNonNull(receive.peer);
    if (!agreed) {
      return mismatch(source, theirs, theirTotal);
    }
    return mismatch(
        "in %s, %s sent %s, but %s expected %d"
            .formatted(
                Signature.describe(signature, total),
                source,
                Shape.element(receive.shape).amount(Shape.count(receive.shape)),
                engine.self(),
                receive.data.count()));
  }

  /** Why a wait for this peer is hopeless. If it is time to, this asks the peer. */
  @Nullable Fault review(Peer awaited, boolean ask) {
    for (int i = 0; i < started.size() && broken == null; i++) {
      broken = started.get(i).fault;
    }
    if (ask && broken == null && awaited.outbox.isDrained()) {
      awaited.tell(Shape.QUERY, context, signature, total, new byte[0]);
    }
    return broken;
  }

  /** A peer has long been waiting for this rank, in this collective. */
  void answer(Peer waiter, long theirs, long theirTotal) {
    int slot = slotOf(theirs);
    if (slot >= 0 && (signatures[slot] != theirs || totals[slot] != theirTotal)) {
      mismatch(waiter, theirs, theirTotal);
    } else if (closed && Signature.isLater(theirs, signature)) {
      mismatch(
          "%s made call %d, %s, but %s has closed the communicator"
              .formatted(
                  waiter,
                  Signature.turn(theirs),
                  Signature.describe(theirs, theirTotal),
                  engine.self()));
    }
    if (broken != null) {
      waiter.tell(Shape.FAULT, context, 0, 0, broken.toBytes());
    }
  }

  /** A peer has answered with its fault. */
  void hear(Fault fault) {
    if (broken == null) {
      broken = fault;
      engine.progress.wakeWaiters();
    }
  }

  private Transfer start(Span data, long from, long count, int other) {
    Transfer transfer = engine.borrow();
    transfer.data.aimAt(data, from, count);
    transfer.context = context;
    transfer.label = signature;
    transfer.total = total;
    transfer.peer = group.peer(other);
    transfer.team = this;
    started.add(transfer);
    return transfer;
  }

  private void checkFold() {
    Throwable failure = fold.failure();
    if (failure != null) {
      throw fail(
          new Fault(Reason.OP_FAILED, "the Op of " + engine.self() + " threw " + failure, failure));
    }
  }

  /** Where this rank's call of the same turn is remembered, or -1. */
  private int slotOf(long theirs) {
    int slot = Signature.turn(theirs) & (REMEMBERED - 1);
    return Signature.turn(signatures[slot]) == Signature.turn(theirs) ? slot : -1;
  }

  private Fault mismatch(Peer other, long theirs, long theirTotal) {
    int slot = slotOf(theirs);
    boolean differed = slot >= 0 && (signatures[slot] != theirs || totals[slot] != theirTotal);
    long ours = differed ? signatures[slot] : signature;
    return mismatch(
        "%s made call %d, %s, but %s made call %d, %s"
            .formatted(
                other,
                Signature.turn(theirs),
                Signature.describe(theirs, theirTotal),
                engine.self(),
                Signature.turn(ours),
                Signature.describe(ours, differed ? totals[slot] : total)));
  }

  private Fault mismatch(String how) {
    if (broken == null) {
      broken = new Fault(Reason.MISMATCH, "collectives on " + name + " do not match: " + how);
    }
    return broken;
  }
}
