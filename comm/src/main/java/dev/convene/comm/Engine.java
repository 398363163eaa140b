package dev.convene.comm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.link.Arrival;
import dev.convene.comm.link.Link;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * Moves this process's messages, on the threads that wait for them.
 *
 * <p>One lock guards everything, from {@link #enter} to {@link #leave}. A thread that waits spins,
 * then yields, then sleeps in the selector. Of several, one does that for all and lets the lock go
 * whenever it is wanted; the rest wait to be told that something has ended.
 */
final class Engine {
  static final long FOREVER = Long.MAX_VALUE;

  /**
   * How long the loss of a peer is kept from the program. The launcher is probably ending the job,
   * and should find the cause failing first, not those who merely noticed.
   */
  private static final long GRACE_NANOS = SECONDS.toNanos(2);

  private static final long LONGEST_NAP_MILLIS = 50;

  final Matcher matcher = new Matcher();
  final Views views = new Views();
  final Statuses statuses = new Statuses();

  private final Wires wires = new Wires();
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition changed = lock.newCondition();
  private final AtomicInteger entering = new AtomicInteger();
  private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();
  private final Map<Proc, Peer> peers = new HashMap<>();
  private final Map<Long, Team> teams = new HashMap<>();
  private final ArrayDeque<Transfer> spares = new ArrayDeque<>();
  private final Consumer<Proc> dialer;
  private final Peer self;
  private final int spins;
  private final long yieldNanos;

  private int turns;
  private int untilSweep;
  private boolean driven;
  private int followers;
  private long lastLoss;
  private volatile boolean closed;

  /** {@code crowded} says that the host has more ranks than cores. */
  Engine(Proc name, boolean crowded, Consumer<Proc> dialer) throws IOException {
    this.dialer = dialer;
    self = peer(name);
    spins = crowded ? 16 : 1024;
    yieldNanos = crowded ? MICROSECONDS.toNanos(100) : MILLISECONDS.toNanos(2);
  }

  /** Every public call that communicates passes through here, and through {@link #leave}. */
  void enter(Operation operation) {
    if (lock.isHeldByCurrentThread()) {
      throw new IllegalStateException("an Op must not call " + operation.method());
    }
    if (lock.hasQueuedThreads() || !lock.tryLock()) {
      entering.incrementAndGet();
      wires.wake();
      lock.lock();
      entering.decrementAndGet();
    }
    if (closed) {
      lock.unlock();
      throw new IllegalStateException(
          "cannot call " + operation.method() + ": the world is closed");
    }
    if (Recorder.ON) {
      Recorder.get().enter(operation);
    }
  }

  void leave() {
    if (Recorder.ON) {
      Recorder.get().leave();
    }
    lock.unlock();
  }

  boolean isClosed() {
    return closed;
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

  /** The teams by their contexts, for the peers that ask after a collective. */
  Map<Long, Team> teams() {
    return teams;
  }

  Optional<Team> team(long context) {
    return Optional.ofNullable(teams.get(context));
  }

  void dial(Peer peer) {
    if (peer == self) {
      wires.add(self, Link.loopback());
    } else {
      dialer.accept(peer.name);
    }
  }

  /** Any thread may call this, without the lock. */
  void arrive(Arrival arrival) {
    arrivals.add(arrival);
    wires.wake();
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
        || (transfer.peer != null && transfer.peer.withdraw(transfer));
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
    if (!await(transfer, FOREVER)) {
      abandon(transfer, interruption());
    }
  }

  /** Why an {@link #await} with no limit has returned false. */
  Fault interruption() {
    return new Fault(
        Reason.CANCELLED, self + (closed ? " has closed its world" : " was interrupted"));
  }

  /** The exception to throw for a fault. */
  CommException raise(Fault fault) {
    if (fault.reason() == Reason.PEER_LOST) {
      await(() -> false, Math.max(0, lastLoss + GRACE_NANOS - System.nanoTime()));
    }
    return fault.toException();
  }

  /** False if the time ran out, the thread was interrupted or the world was closed. */
  boolean await(Goal goal, long limitNanos) {
    return goal.isMet() || (!driven && limitNanos > 0 && spin(goal)) || linger(goal, limitNanos);
  }

  void wakeWaiters() {
    if (followers > 0) {
      changed.signalAll();
    }
  }

  /** Keeps messages and answers moving, slowly, while the program is outside of any call. */
  void tend() {
    while (!closed) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(LONGEST_NAP_MILLIS));
      if (lock.tryLock()) {
        try {
          for (boolean more = !closed; more && !isWanted(); ) {
            more = sweep(true);
          }
        } finally {
          lock.unlock();
        }
      }
    }
  }

  /** Waits until all that can be sent without a receive's help has been. */
  void drain() {
    insist(() -> peers.values().stream().allMatch(Peer::isDrained));
  }

  /** Says goodbye, and hangs up once every peer is sure to get all that was sent to it. */
  void close() {
    sweep(true);
    wires.peers().forEach(peer -> peer.tell(Shape.GOODBYE, 0, 0, 0, new byte[0]));
    // Closing a socket first could reset it, and lose what the kernel has yet to send.
    insist(
        () ->
            wires.peers().stream()
                .allMatch(peer -> peer.isDrained() && !requireNonNull(peer.link).isRemote()));
    wires.peers().forEach(wires::remove);
    wires.select(0);
    closed = true;
    wakeWaiters();
  }

  /** Waits through any interrupt, and leaves it pending. */
  private void insist(Goal goal) {
    boolean interrupted = false;
    while (!closed && !linger(goal, FOREVER)) {
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** The wait that matters for speed. It reads no clock, and leaves other peers mostly alone. */
  private boolean spin(Goal goal) {
    Peer focus = goal.focus();
    for (int left = spins; left > 0 && !goal.isMet(); left--) {
      boolean moved = focus != null && focus.pump(true);
      if (focus == null || --untilSweep < 0) {
        untilSweep = 16 + wires.size();
        moved |= sweep(wires.hasRemote() && (focus == null || (++turns & 7) == 0));
      }
      if (!moved) {
        Thread.onSpinWait();
      }
    }
    return goal.isMet();
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private boolean linger(Goal goal, long limitNanos) {
    long start = System.nanoTime();
    long lastMove = start;
    boolean drives = false;
    try {
      while (true) {
        boolean moved = sweep(true);
        if (moved && drives == driven) {
          spin(goal);
        }
        long now = System.nanoTime();
        if (!goal.isMet()) {
          goal.review(now);
        }
        if (goal.isMet()) {
          return true;
        }
        long left = limitNanos - (now - start);
        if (left <= 0 || closed || Thread.currentThread().isInterrupted()) {
          // The caller is probably polling.
          Thread.yield();
          return false;
        }
        lastMove = moved ? now : lastMove;
        drives |= !driven;
        driven = true;
        if (!drives) {
          follow(moved ? 0 : left);
        } else if (isWanted()) {
          lock.unlock();
          lock.lock();
        } else if (now - lastMove > yieldNanos) {
          sleep(Math.min(left, (now - lastMove) / 8));
        } else if (!moved) {
          Thread.yield();
        }
      }
    } finally {
      if (drives) {
        driven = false;
        wakeWaiters();
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop")
  private void follow(long nanos) {
    followers++;
    try {
      var _ = changed.awaitNanos(Math.min(nanos, MILLISECONDS.toNanos(LONGEST_NAP_MILLIS)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      followers--;
    }
  }

  private void sleep(long nanos) {
    wires.alarm(true);
    if (!sweep(false) && !isWanted()) {
      wires.select(Math.clamp(NANOSECONDS.toMillis(nanos), 1, LONGEST_NAP_MILLIS));
    }
    wires.alarm(false);
  }

  private boolean isWanted() {
    return entering.get() > 0 || lock.hasQueuedThreads();
  }

  private boolean sweep(boolean sockets) {
    if (sockets) {
      wires.select(0);
    }
    Arrival arrival = arrivals.poll();
    boolean arrived = arrival != null;
    for (; arrival != null; arrival = arrivals.poll()) {
      adopt(peer(arrival.peer()), arrival);
    }
    return wires.pump() || arrived;
  }

  private void adopt(Peer peer, Arrival arrival) {
    boolean awaited = peer.link == null && peer.loss == null;
    if (arrival instanceof Arrival.Linked linked) {
      if (awaited) {
        wires.add(peer, linked.link());
      } else {
        linked.link().close();
      }
    } else if (awaited && arrival instanceof Arrival.Failed failed) {
      peer.lose("has ended or cannot be reached (" + failed.reason() + ")", failed.died());
    }
  }
}
