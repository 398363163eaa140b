package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The threads that make an event loop's blocking calls: to start a process, touch a file or read
 * {@code /proc}.
 *
 * <p>A thread is added when a call finds none idle, up to {@link #USUAL_THREADS}. Beyond that, more
 * are added only while the queue stands still, so calls that hang hold up the others for a moment
 * at most. A thread ends when it has been idle for a while.
 */
public final class WorkerThreads implements Workers {
  /** More gain nothing: they then queue for this process's table of file descriptors. */
  private static final int USUAL_THREADS = 4;

  private static final Duration STANDSTILL = Duration.ofMillis(50);
  private static final long IDLE_NANOS = 10_000_000_000L;
  private static final ThreadLocal<@Nullable PathCall> CURRENT = new ThreadLocal<>();

  private final EventLoop loop;
  private final Runnable queueCheck = this::checkQueue;
  private boolean watching;
  private long begunBefore;

  // Guarded by this.
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private int threads;
  private int idle;
  private long begun;
  private boolean closed;

  WorkerThreads(EventLoop loop) {
    this.loop = loop;
  }

  /** Encodes a path for a system call, which this thread may wait for. */
  static byte[] path(String path) {
    waitsFor(path);
    return RawText.encode(path);
  }

  /** Notes the file or command under whose name a stall of this thread is reported. */
  public static void waitsFor(String path) {
    assert !EventLoop.isPoolLoop() : "a pool's event loop must not wait for " + path;
    PathCall call = CURRENT.get();
    if (call != null) {
      call.path = path;
    }
  }

  /** Call it on the loop. */
  @Override
  public <T> Call run(Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
    PathCall call = new PathCall();
    execute(
        () -> {
          CURRENT.set(call);
          try {
            T result = task.run();
            loop.soon(() -> done.accept(result));
          } catch (JobException e) {
            loop.soon(() -> failed.accept(e));
          }
          CURRENT.set(null);
        });
    return call;
  }

  /** Queues work that answers the loop by itself, if at all. Call it on the loop. */
  public synchronized void execute(Runnable work) {
    queue.add(work);
    notify();
    if (queue.size() > idle && threads < USUAL_THREADS) {
      addThread();
    } else if (queue.size() > idle) {
      watchQueue();
    }
  }

  /** Drops the calls that have not begun. A thread ends when its call does. */
  synchronized void close() {
    closed = true;
    queue.clear();
    notifyAll();
  }

  private void watchQueue() {
    if (!watching) {
      watching = true;
      begunBefore = begun;
      loop.after(STANDSTILL, queueCheck);
    }
  }

  private synchronized void checkQueue() {
    watching = false;
    int wanted = begun == begunBefore ? Math.min(queue.size() - idle, Math.max(1, threads)) : 0;
    for (int added = 0; added < wanted; added++) {
      addThread();
    }
    if (!queue.isEmpty()) {
      watchQueue();
    }
  }

  private void addThread() {
    try {
      loop.threads().start("worker", this::work);
      threads++;
      // It takes its first call from the queue, as an idle thread does.
      idle++;
    } catch (OutOfMemoryError noThread) {
      // At the limit on processes, the threads that exist go on, and report it for a rank.
      if (threads == 0) {
        throw noThread;
      }
    }
  }

  private void work() {
    for (Runnable next = next(0); next != null; next = next(1)) {
      next.run();
    }
  }

  /** Waits for the next call. Returns null if this thread is to end. */
  private synchronized @Nullable Runnable next(int nowIdle) {
    idle += nowIdle;
    long began = System.nanoTime();
    try {
      for (long left = IDLE_NANOS;
          queue.isEmpty() && !closed && left > 0;
          left = IDLE_NANOS - (System.nanoTime() - began)) {
        wait(Math.ceilDiv(left, 1_000_000));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    idle--;
    begun++;
    if (queue.isEmpty()) {
      threads--;
    }
    return queue.poll();
  }

  private static final class PathCall implements Call {
    volatile String path = "";

    @Override
    public String path() {
      return path;
    }
  }
}
