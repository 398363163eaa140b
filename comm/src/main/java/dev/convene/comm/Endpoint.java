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
final class Endpoint {
  /**
   * How long the loss of a peer is kept from the program. The launcher is probably ending the job,
   * and should find the cause failing first, not those who merely noticed.
   */
  private static final long PEER_LOSS_DELAY_NANOS = SECONDS.toNanos(2);

  final Matcher matcher = new Matcher();
  final DataResolver resolver = new DataResolver();
  final StatusCache statusCache = new StatusCache();
  final LinkPoller links = new LinkPoller(this::peer);
  final ProgressEngine progress;
  final FastPath fastPath;

  /** By their contexts, for the peers that ask after a collective. */
  final Map<Long, CollectiveContext> collectiveContexts = new HashMap<>();

  /** The last teams to be closed, oldest first, which still answer. */
  final ArrayDeque<CollectiveContext> closedContexts = new ArrayDeque<>();

  private final Map<Proc, Peer> peers = new HashMap<>();
  private final ArrayDeque<Transfer> transferPool = new ArrayDeque<>();
  private final Consumer<Proc> connector;
  private final Peer self;
  private long lastLoss;

  /** {@code crowded} says that the host has more ranks than cores. */
  Endpoint(Proc name, boolean oversubscribed, Consumer<Proc> connector) throws IOException {
    this.connector = connector;
    progress = new ProgressEngine(links, oversubscribed);
    fastPath = new FastPath(progress, matcher);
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

  void connect(Peer peer) {
    if (peer == self) {
      links.add(self, Link.loopback());
    } else {
      connector.accept(peer.name);
    }
  }

  void onPeerLost(Peer peer, CommFailure failure) {
    lastLoss = System.nanoTime();
    links.remove(peer);
    matcher.failProbes(peer, failure);
  }

  Transfer acquire() {
    Transfer pooled = transferPool.pollLast();
    return pooled == null ? new Transfer(this) : pooled;
  }

  /** Takes back a transfer that has ended well. */
  void release(Transfer transfer) {
    transfer.reset();
    transferPool.addLast(transfer);
  }

  /** Whether a transfer could be taken back before the peer knew of it. */
  boolean withdraw(Transfer transfer) {
    return matcher.withdraw(transfer)
        || (transfer.peer != null && transfer.peer.outbox.withdraw(transfer));
  }

  /** Fails a transfer. If it has begun, the protocol runs on, but leaves its memory alone. */
  void abandon(Transfer transfer, CommFailure failure) {
    if (!transfer.done) {
      withdraw(transfer);
      transfer.fail(failure);
    }
  }

  /** Waits for a transfer that nobody else knows of. An interrupt makes it fail. */
  void await(Transfer transfer) {
    if (!progress.await(transfer, ProgressEngine.FOREVER)) {
      abandon(transfer, interruption());
    }
  }

  /** As {@link #await}, and throws if it has failed. */
  Transfer awaitOrThrow(Transfer transfer) {
    await(transfer);
    if (transfer.failure != null) {
      throw toException(transfer.failure);
    }
    return transfer;
  }

  /** Why an {@link ProgressEngine#await} with no limit has returned false. */
  CommFailure interruption() {
    return new CommFailure(
        Reason.CANCELLED,
        self + (progress.isClosed() ? " has closed its world" : " was interrupted"));
  }

  /** The exception to throw for a fault. */
  CommException toException(CommFailure failure) {
    if (failure.reason() == Reason.PEER_LOST) {
      progress.await(
          () -> false, Math.max(0, lastLoss + PEER_LOSS_DELAY_NANOS - System.nanoTime()));
    }
    return failure.toException();
  }

  /** Waits until all that can be sent without a receive's help has been. */
  void drain() {
    progress.awaitUninterruptibly(
        () -> peers.values().stream().allMatch(peer -> peer.outbox.isDrained()));
  }

  /** Says goodbye, and hangs up once every peer is sure to get all that was sent to it. */
  void close() {
    links.pollAll(true);
    links.peers().forEach(peer -> peer.sendControl(ControlWord.CLOSE, 0, 0, 0, new byte[0]));
    // Closing a socket first could reset it, and lose what the kernel has yet to send.
    progress.awaitUninterruptibly(
        () ->
            links.peers().stream()
                .allMatch(
                    peer -> peer.outbox.isDrained() && !requireNonNull(peer.link).isRemote()));
    links.peers().forEach(links::remove);
    links.select(0);
    progress.close();
  }
}
