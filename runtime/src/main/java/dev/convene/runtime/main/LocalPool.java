package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.client.control.ControlServer;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.head.SubmittedJob;
import dev.convene.runtime.core.head.Tolerance;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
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
 * <p>Invariants: the Head is used only on the pool's thread, where observers run too. Every future
 * that it gives out completes, even if the pool is closed or one of its threads dies.
 *
 * <p>Caveats: an observer that throws crashes the pool. {@link #close} on the pool's thread would
 * wait for itself.
 */
public final class LocalPool implements PoolBackend {
  /** The shortest jobs end before this, and so do not pay for a control socket. */
  private static final Duration CONTROL_SOCKET_DELAY = Duration.ofMillis(100);

  /** How long {@link #close} waits for a control socket that is being made on a hanging disk. */
  private static final long CLAIM_WAIT_MILLIS = 2000;

  /** Use it only on the pool's thread. */
  final Head head;

  /** Runs in {@link #close}, when the jobs have ended and the pool's thread still runs. */
  volatile Runnable beforeStop = () -> {};

  private final PoolThread thread;
  private final EventLoop loop;
  private final Optional<EventLog> log;

  /** Set by the first of two: the worker that makes the control socket, and {@link #close}. */
  private final AtomicBoolean serverDecided = new AtomicBoolean();

  private final CompletableFuture<Optional<ControlServer>> server = new CompletableFuture<>();

  // These three are guarded by the first.
  private final Set<JobHandle> unfinished = new HashSet<>();
  private final Set<CompletableFuture<?>> unanswered =
      Collections.newSetFromMap(new IdentityHashMap<>());
  private @Nullable Failure closed;

  private LocalPool(PoolThread thread, Optional<EventLog> log) {
    this.log = log;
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
   * @param log gets the pool's events, and is closed with it
   */
  public static LocalPool open(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices,
      Optional<EventLog> log)
      throws JobException {
    return open(
        cluster,
        shared,
        Tolerance.of(shared),
        environment,
        directory,
        notices,
        log,
        Optional.empty());
  }

  /** Starts a pool that does without the hosts that fail to start, and tells why they did. */
  public static LocalPool ofHostsThatStart(
      Cluster cluster, Map<String, String> environment, String directory, Consumer<String> notices)
      throws JobException {
    return open(
        cluster,
        true,
        Tolerance.LOSSES_AND_FAILED_STARTS,
        environment,
        directory,
        notices,
        Optional.empty(),
        Optional.empty());
  }

  /** The same, for a pool that gets over these failures of hosts, and may have a rendezvous. */
  static LocalPool open(
      Cluster cluster,
      boolean shared,
      Tolerance tolerance,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices,
      Optional<EventLog> log,
      Optional<RendezvousHead> rendezvous)
      throws JobException {
    NativeLibrary.require();
    PoolEvents events = log.isPresent() ? log.get() : PoolEvents.NONE;
    try {
      try {
        LocalPool pool =
            new LocalPool(
                new PoolThread(
                    cluster,
                    shared,
                    tolerance,
                    environment,
                    directory,
                    notices,
                    events,
                    rendezvous),
                log);
        if (rendezvous.isPresent()) {
          rendezvous.get().serve(pool);
        }
        return pool;
      } catch (SystemException e) {
        throw new JobException(requireNonNull(e.getMessage()));
      }
    } catch (JobException e) {
      log.ifPresent(open -> open.close(Optional.of(e.failure())));
      throw e;
    }
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    JobHandle job = new JobHandle(observer);
    synchronized (unfinished) {
      if (closed != null) {
        job.result.complete(JobResult.of(closed));
        return job;
      }
      unfinished.add(job);
      loop.soon(() -> job.submitted = head.submit(spec, observer, job::finish));
    }
    return job;
  }

  @Override
  public CompletableFuture<PoolSnapshot> snapshot() {
    return ask(
        status ->
            head.whenReady(
                failure ->
                    failure.ifPresentOrElse(
                        cause -> status.completeExceptionally(new JobException(cause)),
                        () -> status.complete(head.snapshot()))));
  }

  @Override
  public CompletableFuture<Growth> grow(List<HostEntry> hosts) {
    return ask(growth -> head.members().add(hosts, Map.of(), growth::complete));
  }

  /** Adds a host whose process listens already. */
  CompletableFuture<Growth> join(HostEntry host, NodeAddress address) {
    Map<String, String> addresses = Map.of(host.name(), address.toString());
    return ask(growth -> head.members().add(List.of(host), addresses, growth::complete));
  }

  /** Tells every host the last status, even in a broken pool, and waits until each has heard it. */
  void announceExit(Message.ExitWith end, Duration limit) {
    CompletableFuture<Boolean> heard = new CompletableFuture<>();
    synchronized (unfinished) {
      if (closed != null) {
        return;
      }
      loop.soon(() -> head.members().announceExit(end, () -> heard.complete(true)));
    }
    heard.completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  @Override
  public CompletableFuture<List<String>> drain(List<String> hosts) {
    return ask(names -> names.complete(head.members().drain(hosts)));
  }

  @Override
  public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
    return ask(inspection -> head.inspector(job).send(request, inspection::complete));
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return ask(
        answer -> {
          if (ranks.isPresent()) {
            head.inspector(job).signal(signal, ranks.get());
          } else {
            head.submitted(job).cancel(new Failure.Cancelled(signal), signal);
          }
          answer.complete(Inspection.EMPTY);
        });
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    CompletableFuture<Runnable> unfollow = new CompletableFuture<>();
    CompletableFuture<JobResult> answer =
        ask(end -> unfollow.complete(head.inspector(job).follow(observer, end::complete)));
    CompletableFuture<JobResult> result =
        answer.exceptionally(refusal -> JobResult.of(((JobException) refusal).failure()));
    return new Job() {
      @Override
      public CompletableFuture<JobResult> result() {
        return result.copy();
      }

      @Override
      public void cancel(Failure cause, Signal signal) {
        Threads.unawaited(unfollow.thenAccept(loop::soon));
        answer.complete(JobResult.of(cause));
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
   *
   * @param stop runs when a client asks the whole pool to end; it must not block
   */
  public CompletableFuture<String> listenUnnamed(PoolKind kind, Runnable stop) {
    CompletableFuture<String> name = new CompletableFuture<>();
    Runnable listen =
        () -> {
          if (!serverDecided.getAndSet(true)) {
            Optional<ControlServer> listening = tryListen(kind, stop);
            server.complete(listening);
            listening.ifPresent(claimed -> name.complete(claimed.name()));
          }
        };
    loop.soon(() -> loop.after(CONTROL_SOCKET_DELAY, () -> loop.workers().execute(listen)));
    return name;
  }

  /** Without the socket the jobs run all the same, but other processes cannot see them. */
  private Optional<ControlServer> tryListen(PoolKind kind, Runnable stop) {
    ControlServer claimed = null;
    try {
      claimed = ControlServer.claimUnnamed(kind);
      claimed.listen(this, stop, text -> {});
    } catch (JobException expected) {
      // A directory that was made is removed at the close.
    }
    return Optional.ofNullable(claimed);
  }

  void passOnSlurmSignals() {
    thread.passOnSlurmSignals();
  }

  @Override
  public boolean slurmSignal(String slurmJob, Signal signal) {
    return thread.callersSignal(slurmJob, signal);
  }

  @Override
  public void suspend(Runnable stop) {
    thread.suspend(stop);
  }

  @Override
  public void close() {
    close(Optional.empty());
  }

  /** As {@link #close()}, with this as the failure of the jobs that it ends. */
  void close(Optional<Failure> reason) {
    Failure cause = reason.orElse(new Failure.Cancelled(Signal.TERM));
    List<JobHandle> jobs = refuseJobs(cause);
    jobs.forEach(job -> job.cancel(cause, Signal.TERM));
    jobs.forEach(Job::await);
    beforeStop.run();
    thread.stop();
    failQuestions(cause);
    log.ifPresent(open -> open.close(Optional.ofNullable(broken().getNow(reason.orElse(null)))));
    if (!serverDecided.getAndSet(true)) {
      server.complete(Optional.empty());
    }
    // A time-out starts a thread, which most jobs can do without.
    (server.isDone()
            ? server
            : server.completeOnTimeout(Optional.empty(), CLAIM_WAIT_MILLIS, TimeUnit.MILLISECONDS))
        .join()
        .ifPresent(ControlServer::close);
  }

  /** Completes if the pool can run no more jobs. */
  CompletableFuture<Failure> broken() {
    return thread.broken;
  }

  Linux linux() {
    return thread.linux;
  }

  /** Work on the pool's thread that completes a future, at once or later. */
  private interface Question<T> {
    void ask(CompletableFuture<T> answer) throws JobException;
  }

  /** The answer fails with a {@link JobException} if the question does, or the pool ends first. */
  @SuppressWarnings("UndefinedEquals") // The set compares futures by identity.
  private <T> CompletableFuture<T> ask(Question<T> question) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    synchronized (unfinished) {
      Failure end = closed == null ? broken().getNow(null) : closed;
      if (end != null) {
        return CompletableFuture.failedFuture(new JobException(end));
      }
      unanswered.add(answer);
    }
    Threads.unawaited(
        answer.whenComplete(
            (_, _) -> {
              synchronized (unfinished) {
                unanswered.remove(answer);
              }
            }));
    loop.soon(
        () -> {
          try {
            question.ask(answer);
          } catch (JobException e) {
            answer.completeExceptionally(e);
          }
        });
    return answer;
  }

  private void failQuestions(Failure cause) {
    List<CompletableFuture<?>> open;
    synchronized (unfinished) {
      open = List.copyOf(unanswered);
    }
    open.forEach(answer -> answer.completeExceptionally(new JobException(cause)));
  }

  private void crashed(Crash crash) {
    List<JobHandle> jobs = refuseJobs(crash.failure());
    failQuestions(crash.failure());
    for (JobHandle job : jobs) {
      try {
        job.observer.detail(crash.trace());
      } catch (RuntimeException | Error expected) {
        // This observer may be what has crashed the pool. Its job must end all the same.
      }
      job.finish(JobResult.of(crash.failure()));
    }
  }

  /** Makes every later job fail with this cause, and returns the jobs that are unfinished. */
  private List<JobHandle> refuseJobs(Failure cause) {
    synchronized (unfinished) {
      closed = closed == null ? cause : closed;
      return List.copyOf(unfinished);
    }
  }

  private final class JobHandle implements Job {
    private final JobObserver observer;
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();

    /** Used only on the pool's thread. */
    private @Nullable SubmittedJob submitted;

    JobHandle(JobObserver observer) {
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

    private void ifRunning(Consumer<SubmittedJob> action) {
      loop.soon(
          () -> {
            if (submitted != null && !result.isDone()) {
              action.accept(submitted);
            }
          });
    }
  }
}
