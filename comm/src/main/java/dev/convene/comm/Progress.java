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
final class Progress {
  static final long FOREVER = Long.MAX_VALUE;

  private static final int LONGEST_GLANCE = 128;
  private static final long LONGEST_NAP_MILLIS = 50;
  private static final long SHORTEST_NAP_NANOS = MICROSECONDS.toNanos(50);

  private final Wires wires;
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition changed = lock.newCondition();
  private final AtomicInteger entering = new AtomicInteger();
  private final int spins;
  private final long yieldNanos;

  private int turns;
  private int untilSweep;
  private boolean driven;
  private int followers;
  private volatile boolean closed;

  /** {@code crowded} says that the host has more ranks than cores. */
  Progress(Wires wires, boolean crowded) {
    this.wires = wires;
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

  /** Ends all waits, and refuses all further calls. */
  void close() {
    closed = true;
    wakeWaiters();
  }

  /** False if the time ran out, the thread was interrupted or the world was closed. */
  boolean await(Goal goal, long limitNanos) {
    return goal.isMet() || (!driven && limitNanos > 0 && spin(goal)) || linger(goal, limitNanos);
  }

  /** Polls one link for a moment, unless it is the others' turn. True if it shows a frame. */
  boolean glance(Link link, Frame frame) {
    if (!driven && --untilSweep >= 0) {
      for (int left = Math.min(spins, LONGEST_GLANCE); left > 0; left--) {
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
  void tend() {
    long longest = MILLISECONDS.toNanos(LONGEST_NAP_MILLIS);
    for (long nap = longest; !closed; ) {
      LockSupport.parkNanos(nap);
      // A run of frames is a stream, which stops only until its other end has caught up.
      nap = moveUnattended() > 2 ? SHORTEST_NAP_NANOS : Math.min(2 * nap, longest);
    }
  }

  /** Waits through any interrupt, and leaves it pending. */
  void insist(Goal goal) {
    boolean interrupted = false;
    while (!closed && !linger(goal, FOREVER)) {
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** The number of sweeps that moved something. */
  private int moveUnattended() {
    int sweeps = 0;
    if (lock.tryLock()) {
      try {
        while (!closed && !isWanted() && wires.sweep(true)) {
          sweeps++;
        }
      } finally {
        lock.unlock();
      }
    }
    return sweeps;
  }

  /** The wait that matters for speed. It reads no clock, and leaves other peers mostly alone. */
  private boolean spin(Goal goal) {
    Peer focus = goal.focus();
    for (int left = spins; left > 0 && !goal.isMet(); left--) {
      boolean moved = focus != null && focus.pump(true);
      if (focus == null || --untilSweep < 0) {
        untilSweep = 32 + wires.size();
        moved |= wires.sweep(wires.hasRemote() && (focus == null || (++turns & 7) == 0));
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
        boolean moved = wires.sweep(true);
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
    if (!wires.sweep(false) && !isWanted()) {
      wires.select(Math.clamp(NANOSECONDS.toMillis(nanos), 1, LONGEST_NAP_MILLIS));
    }
    wires.alarm(false);
  }

  private boolean isWanted() {
    return entering.get() > 0 || lock.hasQueuedThreads();
  }
}
