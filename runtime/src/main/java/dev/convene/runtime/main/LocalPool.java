package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.client.control.ControlServer;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.JobFamily;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.os.SystemException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool in this process. It passes the calls of any thread to the Head, which runs on a {@link
 * PoolThread}, and passes the answers back as futures.
 *
 * <p>Order: {@link #open} returns at once, while the hosts still start, and jobs wait for them.
 * {@link #close} refuses new jobs, cancels those that run and waits for them. Then it ends the
 * child Nodes and the thread, and last the control socket.
 *
 * <p>Invariants: the Head is used only on the pool's thread, where observers run too. The result of
 * every submitted job completes, even if the pool is closed or its thread crashes.
 *
 * <p>Caveats: an observer that throws crashes the pool. {@link #close} on the pool's thread would
 * wait for itself. A question that is asked after the thread has ended is never answered, apart
 * from {@link #status}.
 */
public final class LocalPool implements PoolBackend {
  /** The shortest jobs end before this, and so do not pay for a control socket. */
  private static final Duration CONTROL_SOCKET_DELAY = Duration.ofMillis(100);

  /** Use it only on the pool's thread. */
  final Head head;

  /** Runs in {@link #close}, when the jobs have ended and the pool's thread still runs. */
  volatile Runnable beforeStop = () -> {};

  private final PoolThread thread;
  private final EventLoop loop;
  private final AtomicReference<@Nullable ControlServer> server = new AtomicReference<>();

  // These two are guarded by the set.
  private final Set<SubmittedJob> unfinished = new HashSet<>();
  private @Nullable Failure closed;

  private LocalPool(PoolThread thread) {
    this.thread = thread;
    loop = thread.loop;
    head = thread.head;
    thread.start(this::crashed);
  }

  /**
   * Starts a pool. ssh or srun runs with this environment, in this directory.
   *
   * @param shared whether the pool is for many jobs, which wait for its slots
   * @param notices is told of hosts that are late or lost, on the pool's thread
   */
  public static LocalPool open(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices)
      throws JobException {
    NativeLibrary.require();
    try {
      return new LocalPool(new PoolThread(cluster, shared, environment, directory, notices));
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    SubmittedJob job = new SubmittedJob(observer);
    synchronized (unfinished) {
      if (closed != null) {
        job.result.complete(JobResult.of(closed));
        return job;
      }
      unfinished.add(job);
      loop.soon(() -> job.family = head.submit(spec, observer, job::finish));
    }
    return job;
  }

  @Override
  public CompletableFuture<PoolStatus> status() {
    synchronized (unfinished) {
      Failure end = closed == null ? broken().getNow(null) : closed;
      if (end != null) {
        return CompletableFuture.failedFuture(new JobException(end));
      }
    }
    CompletableFuture<PoolStatus> status = new CompletableFuture<>();
    Consumer<Optional<Failure>> answer =
        failure ->
            failure.ifPresentOrElse(
                cause -> status.completeExceptionally(new JobException(cause)),
                () -> status.complete(head.status()));
    loop.soon(() -> head.whenReady(answer));
    return status;
  }

  @Override
  public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
    CompletableFuture<Inspection> inspection = new CompletableFuture<>();
    return loop.submit(
            () -> {
              head.inspector(job).send(request, inspection::complete);
              return true;
            })
        .thenCompose(sent -> inspection);
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return loop.submit(
        () -> {
          if (ranks.isPresent()) {
            head.inspector(job).signal(signal, ranks.get());
          } else {
            head.family(job).cancel(new Failure.Cancelled(signal), signal);
          }
          return Inspection.EMPTY;
        });
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    CompletableFuture<JobResult> result = new CompletableFuture<>();
    CompletableFuture<Runnable> unfollow =
        loop.submit(() -> head.inspector(job).follow(observer, result::complete));
    var _ =
        unfollow.whenComplete(
            (_, error) -> {
              if (error instanceof JobException refusal) {
                result.complete(JobResult.of(refusal.failure()));
              }
            });
    return new Job() {
      @Override
      public CompletableFuture<JobResult> result() {
        return result.copy();
      }

      @Override
      public void cancel(Failure cause, Signal signal) {
        var _ = unfollow.thenAccept(loop::soon);
        result.complete(JobResult.of(cause));
      }

      @Override
      public void signal(Signal signal) {
        loop.soon(() -> observer.notice("a follower cannot signal a job"));
      }
    };
  }

  /**
   * Opens a control socket after a short delay, so that {@code convene ps} and its like find a pool
   * that has no name. The result is the name that they give the pool.
   */
  public CompletableFuture<String> listenUnnamed() {
    CompletableFuture<String> name = new CompletableFuture<>();
    Runnable listen =
        () -> {
          try {
            ControlServer claimed = ControlServer.claimUnnamed();
            server.set(claimed);
            claimed.listen(this, () -> {});
            name.complete(claimed.name());
          } catch (JobException expected) {
            // The jobs run all the same, but other processes cannot see them.
          }
        };
    loop.soon(() -> loop.after(CONTROL_SOCKET_DELAY, listen));
    return name;
  }

  @Override
  public void suspend(Runnable stop) {
    thread.suspend(stop);
  }

  @Override
  public void close() {
    close(new Failure.Cancelled(Signal.TERM));
  }

  /** As {@link #close()}, with this as the failure of the jobs that it ends. */
  void close(Failure cause) {
    List<SubmittedJob> jobs = refuseJobs(cause);
    jobs.forEach(job -> job.cancel(cause, Signal.TERM));
    jobs.forEach(Job::await);
    beforeStop.run();
    thread.stop();
    ControlServer listening = server.getAndSet(null);
    if (listening != null) {
      listening.close();
    }
  }

  /** Completes if the pool can run no more jobs. */
  CompletableFuture<Failure> broken() {
    return thread.broken;
  }

  Linux linux() {
    return thread.linux;
  }

  private void crashed(Crash crash) {
    for (SubmittedJob job : refuseJobs(crash.failure())) {
      job.observer.detail(crash.trace());
      job.finish(JobResult.of(crash.failure()));
    }
  }

  /** Makes every later job fail with this cause, and returns the jobs that are unfinished. */
  private List<SubmittedJob> refuseJobs(Failure cause) {
    synchronized (unfinished) {
      closed = cause;
      return List.copyOf(unfinished);
    }
  }

  private final class SubmittedJob implements Job {
    private final JobObserver observer;
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();

    /** Used only on the pool's thread. */
    private @Nullable JobFamily family;

    SubmittedJob(JobObserver observer) {
      this.observer = observer;
    }

    @Override
    public CompletableFuture<JobResult> result() {
      return result.copy();
    }

    @Override
    public void cancel(Failure cause, Signal signal) {
      ifRunning(running -> running.cancel(cause, signal));
    }

    @Override
    public void signal(Signal signal) {
      ifRunning(running -> running.forward(signal));
    }

    void finish(JobResult outcome) {
      synchronized (unfinished) {
        unfinished.remove(this);
      }
      result.complete(outcome);
    }

    private void ifRunning(Consumer<JobFamily> action) {
      loop.soon(
          () -> {
            if (family != null && !result.isDone()) {
              action.accept(family);
            }
          });
    }
  }
}
