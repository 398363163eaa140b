package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.JobException;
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
 * a time and need no locks, but a handler that blocks stalls every job of the pool. So every call
 * that may block goes to the loop's {@link #workers}.
 *
 * <p>If one of the loop's {@link #threads} dies, {@link #run} throws that.
 */
public final class EventLoop implements Clock {

  static final int READABLE = Libc.constant("EPOLLIN");
  static final int WRITABLE = Libc.constant("EPOLLOUT");

  private static final int ADD = Libc.constant("EPOLL_CTL_ADD");
  private static final int DELETE = Libc.constant("EPOLL_CTL_DEL");
  private static final int MODIFY = Libc.constant("EPOLL_CTL_MOD");
  private static final int MAX_READ = 64 << 10;
  private static final int MAX_WORK_PER_TURN = 1024;

  private static final ThreadLocal<@Nullable EventLoop> POOL_LOOP = new ThreadLocal<>();

  private final Threads threads = new Threads();
  private final WorkerThreads workers = new WorkerThreads(this);
  private final int epoll = Libc.must("epoll_create", Libc.epollCreate());
  private final int wakeup = Libc.must("eventfd", Libc.eventfd());
  private final int[] readyDescriptors = new int[Libc.MAX_EVENTS];
  private final Map<Integer, Runnable> watchers = new HashMap<>();
  private final TreeSet<PendingTimer> timers = new TreeSet<>();
  private final long origin = System.nanoTime();
  private long timersMade;
  private long turnBegan;
  private long longestTurn;
  private boolean stopped;

  // Guarded by this. Other threads write to the eventfd only while the loop sleeps.
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private boolean asleep;

  public EventLoop() {
    threads.watch(this::fail);
  }

  /** Whether this thread runs the loop of a Node, as opposed to that of control connections. */
  static boolean isPoolLoop() {
    return POOL_LOOP.get() != null;
  }

  public Threads threads() {
    return threads;
  }

  public WorkerThreads workers() {
    return workers;
  }

  /** Makes {@link #run} throw. Any thread may call it. */
  void fail(Threads.Death death) {
    soon(
        () -> {
          throw death;
        });
  }

  /** As {@link #run}, for the loop of a Node. */
  public void runPool() {
    POOL_LOOP.set(this);
    try {
      run();
    } finally {
      POOL_LOOP.remove();
    }
  }

  /** Runs until {@link #stop}. */
  public void run() {
    watch(wakeup, READABLE, () -> Libc.read(wakeup, Long.BYTES));
    while (!stopped) {
      handleEvents();
      runQueue();
      runTimers();
      longestTurn = Math.max(longestTurn, now() - turnBegan);
    }
  }

  /** Leaves this turn so far out of {@link #longestTurn}, because the process has been stopped. */
  public void restartTurn() {
    turnBegan = now();
  }

  @Override
  public long longestTurn() {
    return longestTurn / 1000;
  }

  /** Ends {@link #run} after this turn. Call it on the loop's thread. */
  public void stop() {
    stopped = true;
  }

  /** Frees the descriptors of a loop that has stopped. */
  public void close() {
    workers.close();
    wakeUp();
    Descriptors.close(wakeup);
    Descriptors.close(epoll);
  }

  @Override
  public synchronized void soon(Runnable work) {
    queue.add(work);
    if (asleep) {
      Libc.must("eventfd_write", Libc.eventfdWrite(wakeup));
      asleep = false;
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
          } catch (RuntimeException | Error e) {
            result.completeExceptionally(new JobException(new Crash(e).failure()));
            throw e;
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
    int operation = watchers.put(descriptor, ready) == null ? ADD : MODIFY;
    Libc.must("epoll_ctl", Libc.epollCtl(epoll, operation, descriptor, interest));
  }

  void unwatch(int descriptor) {
    if (watchers.remove(descriptor) != null) {
      Libc.must("epoll_ctl", Libc.epollCtl(epoll, DELETE, descriptor, 0));
    }
  }

  /**
   * Reads as {@link Source#read} does. Any error counts as end of file, because a closed pty gives
   * EIO and a reset socket ECONNRESET.
   */
  byte @Nullable [] read(int descriptor) {
    byte[] bytes = Libc.read(descriptor, MAX_READ);
    if (bytes == null) {
      return Libc.readErrno() == Errno.EAGAIN ? new byte[0] : null;
    }
    return bytes.length == 0 ? null : bytes;
  }

  private void handleEvents() {
    int count = Libc.must("epoll_wait", Libc.epollWait(epoll, readyDescriptors, goToSleep()));
    wakeUp();
    restartTurn();
    for (int i = 0; i < count; i++) {
      Runnable ready = watchers.get(readyDescriptors[i]);
      if (ready != null) {
        ready.run();
      }
    }
  }

  /** Marks the loop as sleeping, and returns epoll's timeout in milliseconds, or -1 for none. */
  private synchronized int goToSleep() {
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
    for (int done = 0; done < MAX_WORK_PER_TURN && (work = nextWork()) != null; done++) {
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
