package dev.convene.runtime.client.control;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.LocalSockets;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.os.Threads;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The one event loop that runs all control connections of this process, for as long as any server
 * or client uses it. It is not a pool's own loop: decoding a large request then delays no job, and
 * clients are still told why when a pool's thread has crashed. If its own thread dies, another
 * takes over for the same reason.
 */
final class ControlLoop {
  // These two are guarded by the class.
  private static @Nullable ControlLoop shared;
  private static int users;

  final EventLoop events = new EventLoop();
  final LocalSockets sockets = new LocalSockets(events);
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private volatile @Nullable Thread thread;

  private ControlLoop() {
    start();
  }

  /** Opens a listener or a connection. */
  interface Opener<T> {
    T open(ControlLoop loop) throws JobException;
  }

  /**
   * Starts the loop if need be, runs {@code opener} on it, and waits for the result. Unless this
   * throws, the caller must call {@link #release} once.
   */
  static <T> T acquire(Opener<T> opener) throws JobException {
    ControlLoop loop = addUser();
    try {
      return loop.isCurrent()
          ? opener.open(loop)
          : PoolBackend.await(loop.events.submit(() -> opener.open(loop)));
    } catch (JobException e) {
      loop.release();
      throw e;
    }
  }

  private static synchronized ControlLoop addUser() throws JobException {
    try {
      shared = shared == null ? new ControlLoop() : shared;
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
    users++;
    return shared;
  }

  /** For the last user, this waits until the thread has ended and its descriptors are closed. */
  void release() {
    synchronized (ControlLoop.class) {
      if (--users > 0) {
        return;
      }
      shared = null;
    }
    events.soon(events::stop);
    if (!isCurrent()) {
      ended.join();
    }
  }

  /** Runs work on the loop and waits for it. The loop's own thread may call it too. */
  void run(Runnable work) {
    CompletableFuture.runAsync(work, isCurrent() ? Runnable::run : events::soon).join();
  }

  private boolean isCurrent() {
    return Thread.currentThread().equals(thread);
  }

  private void start() {
    Threads.PROCESS.start("control", this::serve, death -> start());
  }

  private void serve() {
    thread = Thread.currentThread();
    events.run();
    sockets.close();
    events.close();
    ended.complete(true);
  }
}
