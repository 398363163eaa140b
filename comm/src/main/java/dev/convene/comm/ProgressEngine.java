package dev.convene.comm;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The progress engine: polls the links on the threads that wait for a transfer.
 *
 * <p>One lock guards the whole {@link Endpoint}. A call holds it from {@link #enter} to {@link
 * #leave}. A wait has three stages:
 *
 * <ol>
 *   <li>It spins on the awaited peer's link, and polls the other links now and then.
 *   <li>It polls all links, and yields the core when nothing has moved.
 *   <li>It arms the links' wake-ups, polls once more, and sleeps in the selector.
 * </ol>
 *
 * <p>If several threads wait, one is the leader and goes through these stages. The others are
 * followers, which sleep on a condition until a transfer completes. A background thread polls while
 * no thread is in a call.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>There is at most one leader. When it leaves, it wakes the followers, and one of them takes
 *       over.
 *   <li>The leader holds the lock while it sleeps. A thread that wants the lock wakes the selector,
 *       and the leader then lets the thread in.
 *   <li>Every link is polled regularly, even if all calls name one peer. Other peers may be waiting
 *       for credit or a clear-to-send.
 * </ul>
 *
 * <p>Caveats: a ring's wake-up can be lost, so every sleep has a timeout, which starts at 1 ms and
 * grows with the idle time. Only its owner thread can copy confined memory, so the leader wakes the
 * followers when it finds such a transfer.
 */
final class ProgressEngine {
  /** What a thread waits for. */
  interface WaitCondition {
    boolean isMet();

    /** The peer to poll most often. */
    default @Nullable Peer awaitedPeer() {
      return null;
    }

    /** Fails the awaited transfers if they can never complete. Only a long wait calls this. */
    default void checkForFailure(long now) {}
  }

  static final long FOREVER = Long.MAX_VALUE;

  private static final int MAX_FAST_PATH_SPINS = 128;
  private static final long MAX_SLEEP_MILLIS = 50;
  private static final long MIN_SLEEP_NANOS = MICROSECONDS.toNanos(50);

  /**
   * For this many calls, a wait hardly spins, and soon sleeps. C2 has compiled the message path
   * after about as many. Until then, spinning would take a core from the compilers, and would make
   * them compile the wait loops first, with a profile that has seen few messages.
   */
  private static final int COLD_CALLS = 10_000;

  private final LinkPoller links;
  private final LongSupplier clock;
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition changed = lock.newCondition();
  private final AtomicInteger entering = new AtomicInteger();
  private final List<NonBlockingCollective> collectives = new ArrayList<>();
  private final boolean oversubscribed;

  private int coldCalls = COLD_CALLS;
  private int spins = 2;
  private long yieldNanos = MICROSECONDS.toNanos(100);
  private int fullPolls;
  private int untilFullPoll;
  private boolean hasLeader;
  private int followers;
  private volatile boolean closed;

  /**
   * On an {@code oversubscribed} host a wait spins only briefly, since its peer may need the core.
   */
  ProgressEngine(LinkPoller links, LongSupplier clock, boolean oversubscribed) {
    this.links = links;
    this.clock = clock;
    this.oversubscribed = oversubscribed;
  }

  /**
   * Takes the lock. Every public call that communicates starts here, and ends with {@link #leave}.
   */
  void enter(ApiCall call) {
    if (lock.isHeldByCurrentThread()) {
      throw new IllegalStateException("an Op must not call " + call.method());
    }
    if (lock.hasQueuedThreads() || !lock.tryLock()) {
      entering.incrementAndGet();
      links.wake();
      lock.lock();
      entering.decrementAndGet();
    }
    if (closed) {
      lock.unlock();
      throw new IllegalStateException("cannot call " + call.method() + ": the world is closed");
    }
    if (coldCalls > 0 && --coldCalls == 0) {
      spins = oversubscribed ? 16 : 1024;
      yieldNanos = oversubscribed ? yieldNanos : MILLISECONDS.toNanos(2);
    }
    if (CallTracer.ON) {
      CallTracer.get().enter(call);
    }
  }

  void leave() {
    if (CallTracer.ON) {
      CallTracer.get().leave();
    }
    lock.unlock();
  }

  /** The monotonic time in nanoseconds. */
  long now() {
    return clock.getAsLong();
  }

  boolean isClosed() {
    return closed;
  }

  /** Ends all waits, and refuses all further calls. */
  void close() {
    closed = true;
    wakeWaiters();
  }

  /**
   * Makes progress until the condition is met. False if the time ran out, the thread was
   * interrupted or the world was closed.
   */
  boolean await(WaitCondition condition, long limitNanos) {
    return condition.isMet()
        || (!hasLeader && limitNanos > 0 && spin(condition))
        || awaitSlowly(condition, limitNanos);
  }

  /**
   * Spins briefly on one link, and returns whether a frame is there. Returns false at once if
   * another thread leads, or if the other links are due for a poll.
   */
  boolean spinForFrame(Link link, Frame frame) {
    if (!hasLeader && --untilFullPoll >= 0) {
      for (int left = Math.min(spins, MAX_FAST_PATH_SPINS); left > 0; left--) {
        if (link.peek(frame)) {
          return true;
        }
        Thread.onSpinWait();
      }
    }
    return false;
  }

  void wakeWaiters() {
    if (followers > 0) {
      changed.signalAll();
    }
  }

  /** The loop of the background thread, which makes progress while the program is in no call. */
  void runInBackground() {
    long longest = MILLISECONDS.toNanos(MAX_SLEEP_MILLIS);
    for (long pause = longest; !closed; ) {
      LockSupport.parkNanos(pause);
      // Several frames in a row are probably a long message, whose next frames follow soon.
      pause = pollInBackground() > 2 ? MIN_SLEEP_NANOS : Math.min(2 * pause, longest);
    }
  }

  /** Waits even if the thread is interrupted, and leaves the interrupt pending. */
  void awaitUninterruptibly(WaitCondition condition) {
    boolean interrupted = false;
    while (!closed && !awaitSlowly(condition, FOREVER)) {
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Runs the first steps of a collective, and leaves the rest to later polls. */
  void start(NonBlockingCollective collective) {
    collective.advance();
    if (!collective.isMet()) {
      collectives.add(collective);
    }
  }

  /** A full poll: of each link, and then of the collectives that its frames may have let go on. */
  private boolean pollAll(boolean sockets) {
    boolean moved = links.pollAll(sockets);
    return collectives.isEmpty() ? moved : advanceCollectives() || moved;
  }

  private boolean advanceCollectives() {
    boolean moved = false;
    for (int i = 0; i < collectives.size(); i++) {
      moved |= collectives.get(i).advance();
    }
    collectives.removeIf(NonBlockingCollective::isMet);
    return moved;
  }

  /** Polls until nothing moves. Returns the number of polls that moved something. */
  private int pollInBackground() {
    int polls = 0;
    if (lock.tryLock()) {
      try {
        while (!closed && !isLockContended() && pollAll(true)) {
          polls++;
        }
      } finally {
        lock.unlock();
      }
    }
    return polls;
  }

  /** The first stage of a wait, which sets the latency. It does not read the clock. */
  private boolean spin(WaitCondition condition) {
    Peer awaited = condition.awaitedPeer();
    for (int left = spins; left > 0 && !condition.isMet(); left--) {
      boolean moved = awaited != null && awaited.poll(true);
      if (awaited == null || --untilFullPoll < 0) {
        untilFullPoll = 32 + links.size();
        moved |= pollAll(links.hasRemote() && (awaited == null || (++fullPolls & 7) == 0));
      }
      if (!moved) {
        Thread.onSpinWait();
      }
    }
    return condition.isMet();
  }

  /** The second and the third stage of a wait. */
  @SuppressWarnings("ThreadPriorityCheck")
  private boolean awaitSlowly(WaitCondition condition, long limitNanos) {
    long start = now();
    long lastMove = start;
    boolean leads = false;
    try {
      while (true) {
        boolean moved = pollAll(true);
        if (moved && leads == hasLeader) {
          spin(condition);
        }
        long now = now();
        if (!condition.isMet()) {
          condition.checkForFailure(now);
        }
        if (condition.isMet()) {
          return true;
        }
        long left = limitNanos - (now - start);
        if (left <= 0 || closed || Thread.currentThread().isInterrupted()) {
          // The caller probably polls in a loop, and its peer may need the core.
          Thread.yield();
          return false;
        }
        lastMove = moved ? now : lastMove;
        leads |= !hasLeader;
        hasLeader = true;
        if (!leads) {
          awaitAsFollower(moved ? 0 : left);
        } else if (isLockContended()) {
          lock.unlock();
          lock.lock();
        } else if (now - lastMove > yieldNanos) {
          sleep(Math.min(left, (now - lastMove) / 8));
        } else if (!moved) {
          Thread.yield();
        }
      }
    } finally {
      if (leads) {
        hasLeader = false;
        wakeWaiters();
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop")
  private void awaitAsFollower(long nanos) {
    followers++;
    try {
      var _ = changed.awaitNanos(Math.min(nanos, MILLISECONDS.toNanos(MAX_SLEEP_MILLIS)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      followers--;
    }
  }

  private void sleep(long nanos) {
    links.armWakeups(true);
    if (!pollAll(false) && !isLockContended()) {
      links.select(Math.clamp(NANOSECONDS.toMillis(nanos), 1, MAX_SLEEP_MILLIS));
    }
    links.armWakeups(false);
  }

  private boolean isLockContended() {
    return entering.get() > 0 || lock.hasQueuedThreads();
  }
}
