package dev.convene.comm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Link;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * The state that all communicators of a process share: its peers, the matcher, the progress engine
 * and a pool of transfers. The lock of the {@link ProgressEngine} guards all of it.
 */
final class Endpoint {
  /**
   * How long the exception for a lost peer is delayed. The launcher is probably ending the job. It
   * should see the rank that caused the loss fail first, before the ranks that only noticed it.
   */
  private static final long PEER_LOSS_DELAY_NANOS = SECONDS.toNanos(2);

  final Matcher matcher = new Matcher();
  final DataResolver resolver = new DataResolver();
  final StatusCache statusCache = new StatusCache();
  final LinkPoller links;
  final ProgressEngine progress;
  final FastPath fastPath;

  /** By context id, to answer the peers' {@link ControlWord#COLLECTIVE_QUERY} frames. */
  final Map<Long, CollectiveContext> collectiveContexts = new HashMap<>();

  /** The contexts that were closed last, oldest first. They still answer queries. */
  final ArrayDeque<CollectiveContext> closedContexts = new ArrayDeque<>();

  private final Map<Proc, Peer> peers = new HashMap<>();
  private final ArrayDeque<Transfer> transferPool = new ArrayDeque<>();
  private final Consumer<Proc> connector;
  private final Peer self;
  private long lastLoss;

  /**
   * Makes an endpoint that has no link yet.
   *
   * @param oversubscribed whether the host has more ranks than cores
   * @param clock a monotonic time in nanoseconds
   * @param connector starts to connect to a peer, and gives the result to {@link LinkPoller#submit}
   */
  Endpoint(
      Proc name,
      boolean oversubscribed,
      Selector selector,
      LongSupplier clock,
      Consumer<Proc> connector) {
    this.connector = connector;
    links = new LinkPoller(selector, this::peer);
    progress = new ProgressEngine(links, clock, oversubscribed);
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
    lastLoss = progress.now();
    links.remove(peer);
    matcher.failProbes(peer, failure);
  }

  Transfer acquire() {
    Transfer pooled = transferPool.pollLast();
    return pooled == null ? new Transfer(this) : pooled;
  }

  /**
   * Returns a transfer to the pool. It must not have failed, since a queue may still hold one that
   * has.
   */
  void release(Transfer transfer) {
    transfer.reset();
    transferPool.addLast(transfer);
  }

  /** Removes a receive that has not matched, or a send that has not begun. False for any other. */
  boolean withdraw(Transfer transfer) {
    return matcher.withdraw(transfer)
        || (transfer.peer != null && transfer.peer.outbox.withdraw(transfer));
  }

  /** Fails a transfer. If it has begun, its protocol runs to the end without using its memory. */
  void abandon(Transfer transfer, CommFailure failure) {
    if (!transfer.done) {
      withdraw(transfer);
      transfer.fail(failure);
    }
  }

  /** Waits for the transfer of a blocking call. An interrupt makes the transfer fail. */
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

  /** The reason why {@link ProgressEngine#await} with no time limit has returned false. */
  CommFailure interruption() {
    return new CommFailure(
        Reason.CANCELLED,
        self + (progress.isClosed() ? " has closed its world" : " was interrupted"));
  }

  /** The exception for a failure. For a lost peer, this first waits out the delay. */
  CommException toException(CommFailure failure) {
    if (failure.reason() == Reason.PEER_LOST) {
      progress.await(() -> false, Math.max(0, lastLoss + PEER_LOSS_DELAY_NANOS - progress.now()));
    }
    return failure.toException();
  }

  /**
   * Waits until every frame is written, apart from the data of rendezvous sends that no receive has
   * matched.
   */
  void drain() {
    progress.awaitUninterruptibly(
        () -> peers.values().stream().allMatch(peer -> peer.outbox.isDrained()));
  }

  /** Sends {@link ControlWord#CLOSE} to every connected peer, and closes the links. */
  void close() {
    links.pollAll(true);
    links.peers().forEach(peer -> peer.sendControl(ControlWord.CLOSE, 0, 0, 0, new byte[0]));
    // A TCP peer must close its end first. If this end did, the kernel could reset the
    // connection and lose the bytes that it has not yet sent.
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
