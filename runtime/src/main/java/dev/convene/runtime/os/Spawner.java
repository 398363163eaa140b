package dev.convene.runtime.os;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.probe.Probe;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts processes on worker threads, so that the event loop does not wait for an exec.
 *
 * <p>The loop queues a start. A worker makes the pipes, runs {@link Spawn#start}, and queues the
 * result on the loop, which then watches the child. A thread is added when a start finds none idle,
 * so a job of one rank has one. A child belongs to {@link ProcessGroups} from the moment that the
 * worker knows its pid, so {@link #close} also kills those that the loop has not yet heard of.
 */
final class Spawner implements Processes {
  /** More threads gain nothing: they then queue for this process's table of file descriptors. */
  private static final int MAX_THREADS = 4;

  /** An exec that takes longer, as on a hanging file system, must not hold up Ctrl-Z. */
  private static final long PAUSE_WAIT_MILLIS = 1000;

  private final EventLoop loop;
  private final ResourceLimits limits = new ResourceLimits();
  private final ProcessGroups groups = new ProcessGroups();

  private int[] inherited = {};
  private @Nullable Probe probe;

  // Guarded by this.
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private int threads;
  private int idle;
  private boolean paused;
  private boolean closed;

  Spawner(EventLoop loop) {
    this.loop = loop;
  }

  ProcessGroups groups() {
    return groups;
  }

  /** Ranks keep these file descriptors of this process, which are in rising order. */
  void passOn(int[] descriptors) {
    inherited = descriptors.clone();
  }

  @Override
  public void reserve(int count) throws JobException {
    limits.makeRoomFor(groups.count() + count, inherited.length);
  }

  @Override
  public Program prepare(ProgramSpec spec) throws JobException {
    Spawn spawn = new Spawn(spec, limits.forChild(spec.limits()));
    return (options, observer) -> {
      int[] kept = options.rank() < 0 ? new int[0] : inherited;
      groups.startQueued();
      submit(() -> start(spawn, options, kept, observer));
    };
  }

  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest request, Consumer<Inspection> done) {
    if (probe == null) {
      probe = new Probe((signal, pid) -> Libc.kill(pid, signal.number()));
    }
    probe.inspect(ranks, request, inspection -> loop.soon(() -> done.accept(inspection)));
  }

  /** Begins no further start, and waits until those under way have queued their results. */
  synchronized void pause() {
    paused = true;
    long began = System.nanoTime();
    long left = PAUSE_WAIT_MILLIS;
    try {
      while (idle < threads && left > 0) {
        wait(left);
        left = PAUSE_WAIT_MILLIS - (System.nanoTime() - began) / 1_000_000;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  synchronized void resume() {
    paused = false;
    notifyAll();
  }

  synchronized void close() {
    closed = true;
    queue.clear();
    notifyAll();
    groups.close();
  }

  private void start(Spawn spawn, StartOptions options, int[] kept, Observer observer) {
    try {
      ChildPipes pipes = ChildPipes.open(options.pty(), options.input());
      int pid;
      try {
        pid = spawn.start(options, pipes.forChild(options.merged(), kept));
      } catch (JobException e) {
        pipes.close();
        throw e;
      }
      ChildProcess child = new ChildProcess(loop, groups, options.rank(), pid, pipes);
      groups.add(child);
      loop.soon(
          () -> {
            child.watch(observer::exited);
            observer.started(child);
          });
    } catch (JobException e) {
      groups.startFailed();
      loop.soon(() -> observer.failed(e));
    } catch (RuntimeException | Error e) {
      // The pool fails, as it would if this had been thrown on the loop.
      loop.soon(
          () -> {
            throw e;
          });
    }
  }

  private synchronized void submit(Runnable start) {
    queue.add(start);
    notify();
    if (queue.size() > idle && threads < MAX_THREADS) {
      try {
        Thread.ofPlatform().name("convene-spawn").daemon().start(this::work);
        threads++;
      } catch (OutOfMemoryError noThread) {
        // At the limit on processes, the threads that exist go on, and report it for a rank.
        if (threads == 0) {
          throw noThread;
        }
      }
    }
  }

  private void work() {
    for (Runnable start = next(); start != null; start = next()) {
      start.run();
    }
  }

  /** Waits for the next start. Returns null if this thread is to end. */
  private synchronized @Nullable Runnable next() {
    idle++;
    if (paused) {
      notifyAll();
    }
    try {
      while ((paused || queue.isEmpty()) && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    idle--;
    if (queue.isEmpty()) {
      threads--;
    }
    return queue.poll();
  }
}
