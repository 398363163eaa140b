package dev.convene.comm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Link;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What all communicators of a process share: its peers, and the transfers between it and them. */
final class Engine {
  /**
   * How long the loss of a peer is kept from the program. The launcher is probably ending the job,
   * and should find the cause failing first, not those who merely noticed.
   */
  private static final long GRACE_NANOS = SECONDS.toNanos(2);

  final Matcher matcher = new Matcher();
  final Views views = new Views();
  final Statuses statuses = new Statuses();
  final Wires wires = new Wires(this::peer);
  final Progress progress;
  final Shortcut shortcut;

  /** By their contexts, for the peers that ask after a collective. */
  final Map<Long, Team> teams = new HashMap<>();

  /** The last teams to be closed, oldest first, which still answer. */
  final ArrayDeque<Team> retired = new ArrayDeque<>();

  private final Map<Proc, Peer> peers = new HashMap<>();
  private final ArrayDeque<Transfer> spares = new ArrayDeque<>();
  private final Consumer<Proc> dialer;
  private final Peer self;
  private long lastLoss;

  /** {@code crowded} says that the host has more ranks than cores. */
  Engine(Proc name, boolean crowded, Consumer<Proc> dialer) throws IOException {
    this.dialer = dialer;
    progress = new Progress(wires, crowded);
    shortcut = new Shortcut(progress, matcher);
    self = peer(name);
  }

  Peer self() {
    return self;
  }

  Peer peer(Proc name) {
    Peer peer = peers.get(name);
    if (peer == null) {
      peer = new Peer(this, name, new Member(GlobalId.ofWorld(name.job()), name.rank()));
      peers.put(name, peer);
    }
    return peer;
  }

  void dial(Peer peer) {
    if (peer == self) {
      wires.add(self, Link.loopback());
    } else {
      dialer.accept(peer.name);
    }
  }

  void lost(Peer peer, Fault fault) {
    lastLoss = System.nanoTime();
    wires.remove(peer);
    matcher.failProbes(peer, fault);
  }

  Transfer borrow() {
    Transfer spare = spares.pollLast();
    return spare == null ? new Transfer(this) : spare;
  }

  /** Takes back a transfer that has ended well. */
  void giveBack(Transfer transfer) {
    transfer.reset();
    spares.addLast(transfer);
  }

  /** Whether a transfer could be taken back before the peer knew of it. */
  boolean withdraw(Transfer transfer) {
    return matcher.withdraw(transfer)
        || (transfer.peer != null && transfer.peer.outbox.withdraw(transfer));
  }

  /** Fails a transfer. If it has begun, the protocol runs on, but leaves its memory alone. */
  void abandon(Transfer transfer, Fault fault) {
    if (!transfer.done) {
      withdraw(transfer);
      transfer.fail(fault);
    }
  }

  /** Waits for a transfer that nobody else knows of. An interrupt makes it fail. */
  void finish(Transfer transfer) {
    if (!progress.await(transfer, Progress.FOREVER)) {
      abandon(transfer, interruption());
    }
  }

  /** As {@link #finish}, and throws if it has failed. */
  Transfer finishOrThrow(Transfer transfer) {
    finish(transfer);
    if (transfer.fault != null) {
      throw raise(transfer.fault);
    }
    return transfer;
  }

  /** Why an {@link Progress#await} with no limit has returned false. */
  Fault interruption() {
    return new Fault(
        Reason.CANCELLED,
        self + (progress.isClosed() ? " has closed its world" : " was interrupted"));
  }

  /** The exception to throw for a fault. */
  CommException raise(Fault fault) {
    if (fault.reason() == Reason.PEER_LOST) {
      progress.await(() -> false, Math.max(0, lastLoss + GRACE_NANOS - System.nanoTime()));
    }
    return fault.toException();
  }

  /** Waits until all that can be sent without a receive's help has been. */
  void drain() {
    progress.insist(() -> peers.values().stream().allMatch(peer -> peer.outbox.isDrained()));
  }

  /** Says goodbye, and hangs up once every peer is sure to get all that was sent to it. */
  void close() {
    wires.sweep(true);
    wires.peers().forEach(peer -> peer.tell(Shape.GOODBYE, 0, 0, 0, new byte[0]));
    // Closing a socket first could reset it, and lose what the kernel has yet to send.
    progress.insist(
        () ->
            wires.peers().stream()
                .allMatch(
                    peer -> peer.outbox.isDrained() && !requireNonNull(peer.link).isRemote()));
    wires.peers().forEach(wires::remove);
    wires.select(0);
    progress.close();
  }
}
