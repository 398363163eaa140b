package dev.convene.comm;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Moves this process's messages, on the threads that wait for them.
 *
 * <p>One lock guards everything, from {@link #enter} to {@link #leave}. A thread that waits spins,
 * then yields, then sleeps in the selector. Of several, one does that for all and lets the lock go
 * whenever it is wanted; the rest wait to be told that something has ended.
 */
final class ProgressEngine {
  static final long FOREVER = Long.MAX_VALUE;

  private static final int MAX_FAST_PATH_SPINS = 128;
  private static final long MAX_SLEEP_MILLIS = 50;
  private static final long MIN_SLEEP_NANOS = MICROSECONDS.toNanos(50);

  private final LinkPoller links;
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition changed = lock.newCondition();
  private final AtomicInteger entering = new AtomicInteger();
  private final int spins;
  private final long yieldNanos;

  private int fullPolls;
  private int untilFullPoll;
  private boolean hasLeader;
  private int followers;
  private volatile boolean closed;

  /** {@code crowded} says that the host has more ranks than cores. */
  ProgressEngine(LinkPoller links, boolean oversubscribed) {
    this.links = links;
    spins = oversubscribed ? 16 : 1024;
    yieldNanos = oversubscribed ? MICROSECONDS.toNanos(100) : MILLISECONDS.toNanos(2);
  }

  /** Every public call that communicates passes through here, and through {@link #leave}. */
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

  boolean isClosed() {
    return closed;
  }

  /** Ends all waits, and refuses all further calls. */
  void close() {
    closed = true;
    wakeWaiters();
  }

  /** False if the time ran out, the thread was interrupted or the world was closed. */
  boolean await(WaitCondition condition, long limitNanos) {
    return condition.isMet()
        || (!hasLeader && limitNanos > 0 && spin(condition))
        || awaitSlowly(condition, limitNanos);
  }

  /** Polls one link for a moment, unless it is the others' turn. True if it shows a frame. */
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

  /** Keeps messages and answers moving while the program is outside of any call. */
  void runInBackground() {
    long longest = MILLISECONDS.toNanos(MAX_SLEEP_MILLIS);
    for (long pause = longest; !closed; ) {
      LockSupport.parkNanos(pause);
      // A run of frames is a stream, which stops only until its other end has caught up.
      pause = pollInBackground() > 2 ? MIN_SLEEP_NANOS : Math.min(2 * pause, longest);
    }
  }

  /** Waits through any interrupt, and leaves it pending. */
  void awaitUninterruptibly(WaitCondition condition) {
    boolean interrupted = false;
    while (!closed && !awaitSlowly(condition, FOREVER)) {
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** The number of sweeps that moved something. */
  private int pollInBackground() {
    int polls = 0;
    if (lock.tryLock()) {
      try {
        while (!closed && !isLockContended() && links.pollAll(true)) {
          polls++;
        }
      } finally {
        lock.unlock();
      }
    }
    return polls;
  }

  /** The wait that matters for speed. It reads no clock, and leaves other peers mostly alone. */
  private boolean spin(WaitCondition condition) {
    Peer awaited = condition.awaitedPeer();
    for (int left = spins; left > 0 && !condition.isMet(); left--) {
      boolean moved = awaited != null && awaited.poll(true);
      if (awaited == null || --untilFullPoll < 0) {
        untilFullPoll = 32 + links.size();
        moved |= links.pollAll(links.hasRemote() && (awaited == null || (++fullPolls & 7) == 0));
      }
      if (!moved) {
        Thread.onSpinWait();
      }
    }
    return condition.isMet();
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private boolean awaitSlowly(WaitCondition condition, long limitNanos) {
    long start = System.nanoTime();
    long lastMove = start;
    boolean leads = false;
    try {
      while (true) {
        boolean moved = links.pollAll(true);
        if (moved && leads == hasLeader) {
          spin(condition);
        }
        long now = System.nanoTime();
        if (!condition.isMet()) {
          condition.checkForFailure(now);
        }
        if (condition.isMet()) {
          return true;
        }
        long left = limitNanos - (now - start);
        if (left <= 0 || closed || Thread.currentThread().isInterrupted()) {
          // The caller is probably polling.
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
    if (!links.pollAll(false) && !isLockContended()) {
      links.select(Math.clamp(NANOSECONDS.toMillis(nanos), 1, MAX_SLEEP_MILLIS));
    }
    links.armWakeups(false);
  }

  private boolean isLockContended() {
    return entering.get() > 0 || lock.hasQueuedThreads();
  }
}
