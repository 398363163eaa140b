package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Timer;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The thread that runs a Head, a Node and their sockets.
 *
 * <p>Each turn has three steps: epoll and the handlers of the ready file descriptors, then queued
 * work, then the timers that are due. So a timer with no delay runs after the events and messages
 * that were already waiting.
 *
 * <p>Only {@link #soon} and {@link #submit} may be called from another thread. Handlers run one at
 * a time and need no locks, but a handler that blocks stalls every job of the pool.
 */
public final class EventLoop implements Clock {
  static final int READABLE = 1;
  static final int WRITABLE = 4;

  private static final int ADD = 1;
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int BATCH = 256;

  /** {@code struct epoll_event} is packed on x86-64 alone. */
  private static final int EVENT_SIZE = System.getProperty("os.arch", "").equals("amd64") ? 12 : 16;

  private static final int EVENT_DATA = EVENT_SIZE - Long.BYTES;

  private final int epoll = Libc.EPOLL_CREATE1.must(Descriptors.O_CLOEXEC);
  private final int wakeup = Libc.EVENTFD.must(0, Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK);
  private final NativeMemory events = new NativeMemory(BATCH * EVENT_SIZE);
  private final NativeMemory buffer = new NativeMemory(1 << 16);
  private final Map<Integer, Runnable> watchers = new HashMap<>();
  private final TreeSet<PendingTimer> timers = new TreeSet<>();
  private final long origin = System.nanoTime();
  private long timersMade;
  private boolean stopped;

  // Guarded by this. Other threads write to the eventfd only while the loop sleeps.
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private boolean asleep;

  /** Runs until {@link #stop}. */
  public void run() {
    watch(
        wakeup,
        READABLE,
        () -> Libc.READ.call(wakeup, NativeMemory.scratch().address(), Long.BYTES));
    while (!stopped) {
      handleEvents();
      runQueue();
      runTimers();
    }
  }

  /** Ends {@link #run} after this turn. Call it on the loop's thread. */
  public void stop() {
    stopped = true;
  }

  /** Frees the descriptors of a loop that has stopped. */
  public synchronized void close() {
    asleep = false;
    Descriptors.close(wakeup);
    Descriptors.close(epoll);
  }

  @Override
  public synchronized void soon(Runnable work) {
    queue.add(work);
    if (asleep) {
      asleep = false;
      Libc.WRITE.must(wakeup, NativeMemory.scratch().putLong(0, 1).address(), Long.BYTES);
    }
  }

  /** Work for the loop's thread that has a result. */
  public interface Task<T> {
    T run() throws JobException;
  }

  /** As {@link #soon}, with a result. If the loop stops first, the result never completes. */
  public <T> CompletableFuture<T> submit(Task<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    soon(
        () -> {
          try {
            result.complete(task.run());
          } catch (JobException e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  @Override
  public Timer after(Duration delay, Runnable work) {
    long nanos = Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 2);
    PendingTimer timer = new PendingTimer(now() + nanos, timersMade++, work);
    timers.add(timer);
    return timer;
  }

  @Override
  public long micros() {
    Instant now = Instant.now();
    return now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
  }

  /**
   * Sets or changes the events that a file descriptor is watched for. {@code ready} may be called
   * when nothing is ready.
   */
  void watch(int descriptor, int interest, Runnable ready) {
    NativeMemory event = NativeMemory.scratch().putInt(0, interest).putLong(EVENT_DATA, descriptor);
    Libc.EPOLL_CTL.must(
        epoll, watchers.put(descriptor, ready) == null ? ADD : MODIFY, descriptor, event.address());
  }

  void unwatch(int descriptor) {
    if (watchers.remove(descriptor) != null) {
      Libc.EPOLL_CTL.must(epoll, DELETE, descriptor);
    }
  }

  /**
   * Reads as {@link Source#read} does. Any error counts as end of file, because a closed pty gives
   * EIO and a reset socket ECONNRESET.
   */
  byte @Nullable [] read(int descriptor) {
    int count = Libc.READ.call(descriptor, buffer.address(), buffer.size());
    return count > 0 || count == -Errno.EAGAIN ? buffer.get(0, Math.max(count, 0)) : null;
  }

  /** Writes some of the bytes, and moves past those. Returns their number, or a negated errno. */
  int write(int descriptor, ByteBuffer bytes) {
    int length = Math.min(bytes.remaining(), buffer.size());
    int count =
        Libc.WRITE.call(
            descriptor,
            buffer.put(0, bytes.array(), bytes.arrayOffset() + bytes.position(), length).address(),
            length);
    bytes.position(bytes.position() + Math.max(count, 0));
    return count;
  }

  private void handleEvents() {
    int count = Libc.EPOLL_WAIT.must(epoll, events.address(), BATCH, goToSleep());
    wakeUp();
    for (int i = 0; i < count; i++) {
      Runnable ready = watchers.get((int) events.getLong(i * EVENT_SIZE + EVENT_DATA));
      if (ready != null) {
        ready.run();
      }
    }
  }

  /** Marks the loop as sleeping, and returns epoll's timeout in milliseconds, or -1 for none. */
  private synchronized long goToSleep() {
    if (!queue.isEmpty()) {
      return 0;
    }
    asleep = true;
    return timers.isEmpty()
        ? -1
        : Math.clamp(Math.ceilDiv(timers.first().due - now(), 1_000_000), 0, Integer.MAX_VALUE);
  }

  private synchronized void wakeUp() {
    asleep = false;
  }

  private synchronized @Nullable Runnable nextWork() {
    return queue.poll();
  }

  /**
   * Runs a bounded amount of queued work. Output and its credit can queue each other for ever, and
   * epoll must still get its turn.
   */
  private void runQueue() {
    Runnable work;
    for (int done = 0; done < 4 * BATCH && (work = nextWork()) != null; done++) {
      work.run();
    }
  }

  private void runTimers() {
    long now = now();
    while (!timers.isEmpty() && timers.first().due < now) {
      timers.removeFirst().work.run();
    }
  }

  private long now() {
    return System.nanoTime() - origin;
  }

  private final class PendingTimer implements Timer, Comparable<PendingTimer> {
    private final long due;
    private final long serial;
    private final Runnable work;

    PendingTimer(long due, long serial, Runnable work) {
      this.due = due;
      this.serial = serial;
      this.work = work;
    }

    @Override
    public void cancel() {
      timers.remove(this);
    }

    @Override
    public int compareTo(PendingTimer other) {
      return due != other.due ? Long.compare(due, other.due) : Long.compare(serial, other.serial);
    }
  }
}
