package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.JobFamily;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.Platform;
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
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.plan.hosts.NodeList;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool in this process. The Head and the root Node live on a thread of its own. */
public final class LocalPool implements PoolBackend {
  private static final int SECRET_SIZE = 32;

  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Thread thread =
      Thread.ofPlatform().name("convene-pool").daemon().unstarted(this::run);
  private final ChildNodes childNodes;
  private final Node node;
  final Head head;

  /** Runs in {@link #close}, when the jobs have ended and the pool's thread still runs. */
  volatile Runnable beforeStop = () -> {};

  private final CompletableFuture<Failure> broken = new CompletableFuture<>();

  private volatile @Nullable ControlSocket controlSocket;

  // Guarded by itself.
  private final Set<SubmittedJob> unfinished = new HashSet<>();
  private @Nullable Failure closed;

  private LocalPool(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> remarks)
      throws JobException {
    Platform platform = linux.platform();
    NodeList nodeList = NodeList.of(cluster, platform.host().name());
    NodeSetup setup = new NodeSetup(Tree.ROOT, nodeList.nodes(), cluster.access(), Map.of());
    StarterContext context =
        new StarterContext(platform, setup, secret(platform), environment, directory);
    NodeConfig config;
    try {
      config = NodeConfigs.of(context);
    } catch (JobException e) {
      linux.close();
      throw e;
    }
    childNodes = new ChildNodes(context);
    node = new Node(platform, config, childNodes, message -> loop.soon(() -> toHead(message)));
    Head.Config headConfig =
        new Head.Config(setup.tree(), nodeList.workers(), shared, remarks, broken::complete);
    head =
        new Head(
            loop,
            headConfig,
            LaunchFactory.of(config.plugins(), platform.random()),
            message -> loop.soon(() -> node.receive(message)));
  }

  /**
   * Starts a pool, whose jobs wait until all its hosts are up. ssh or srun runs with these
   * variables, in this directory.
   *
   * @param shared whether it is for many jobs, which wait for its slots
   * @param remarks hears of the pool itself, on its thread
   */
  public static LocalPool open(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> remarks)
      throws JobException {
    try {
      LocalPool localPool = new LocalPool(cluster, shared, environment, directory, remarks);
      localPool.thread.start();
      return localPool;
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
    CompletableFuture<PoolStatus> status = new CompletableFuture<>();
    synchronized (unfinished) {
      Failure end = closed == null ? broken.getNow(null) : closed;
      if (end != null) {
        return CompletableFuture.failedFuture(new JobException(end));
      }
    }
    loop.soon(
        () ->
            head.whenReady(
                failure ->
                    failure.ifPresentOrElse(
                        cause -> status.completeExceptionally(new JobException(cause)),
                        () -> status.complete(head.status()))));
    return status;
  }

  @Override
  public CompletableFuture<Inspection> survey(int job, InspectRequest inspectRequest) {
    return ask(answer -> head.inspector(job).send(inspectRequest, answer::complete));
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return ask(
        answer -> {
          if (ranks.isPresent()) {
            head.inspector(job).signal(signal, ranks.get());
          } else {
            head.family(job).cancel(new Failure.Cancelled(signal), signal);
          }
          answer.complete(Inspection.EMPTY);
        });
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    CompletableFuture<JobResult> result = new CompletableFuture<>();
    CompletableFuture<Runnable> leave =
        ask(answer -> answer.complete(head.inspector(job).follow(observer, result::complete)));
    var _ =
        leave.whenComplete(
            (way, error) ->
                Optional.ofNullable((JobException) error)
                    .ifPresent(refusal -> result.complete(JobResult.of(refusal.failure()))));
    return new Job() {
      @Override
      public CompletableFuture<JobResult> result() {
        return result.copy();
      }

      @Override
      public void cancel(Failure cause, Signal signal) {
        var _ = leave.thenAccept(loop::soon);
        result.complete(JobResult.of(cause));
      }

      @Override
      public void signal(Signal signal) {
        loop.soon(() -> observer.notice("a follower cannot signal a job"));
      }
    };
  }

  /**
   * Lets {@code convene ps} and its like find a pool that has no name, and returns what they call
   * it.
   */
  public CompletableFuture<String> receiveVisitors() {
    ControlSocket opened = new ControlSocket(this);
    controlSocket = opened;
    loop.soon(() -> opened.openSoon(loop));
    return opened.name();
  }

  @Override
  public void suspend(Runnable stop) {
    // A timer runs after the messages that are under way.
    loop.soon(
        () ->
            loop.after(
                Duration.ZERO,
                () -> {
                  childNodes.pause();
                  stop.run();
                  childNodes.resume();
                }));
  }

  @Override
  public void close() {
    close(new Failure.Cancelled(Signal.TERM));
  }

  /** As {@link #close()}, with this as the failure of the jobs that it ends. */
  void close(Failure cause) {
    List<SubmittedJob> jobs = shut(cause);
    jobs.forEach(job -> job.cancel(cause, Signal.TERM));
    jobs.forEach(Job::await);
    beforeStop.run();
    loop.soon(() -> childNodes.close(loop::stop));
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (controlSocket != null) {
      controlSocket.close();
    }
  }

  private interface Question<T> {
    void put(CompletableFuture<T> answer) throws JobException;
  }

  private <T> CompletableFuture<T> ask(Question<T> question) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    loop.soon(
        () -> {
          try {
            question.put(answer);
          } catch (JobException e) {
            answer.completeExceptionally(e);
          }
        });
    return answer;
  }

  /** Completes if the pool can run no more jobs. */
  CompletableFuture<Failure> broken() {
    return broken;
  }

  Linux linux() {
    return linux;
  }

  private void toHead(Message message) {
    head.receive((Message.Up) message);
  }

  private void run() {
    try {
      loop.run();
      linux.close();
    } catch (RuntimeException | Error e) {
      linux.close();
      Crash crash = new Crash(e);
      Failure failure = crash.failure();
      for (SubmittedJob job : shut(failure)) {
        job.observer.detail(crash.trace());
        job.finish(JobResult.of(failure));
      }
      broken.complete(failure);
    }
  }

  private List<SubmittedJob> shut(Failure cause) {
    synchronized (unfinished) {
      closed = cause;
      return List.copyOf(unfinished);
    }
  }

  private static byte[] secret(Platform platform) {
    ByteWriter secret = new ByteWriter();
    while (secret.size() < SECRET_SIZE) {
      secret.integer(platform.random().getAsLong(), Long.BYTES);
    }
    return secret.toArray();
  }

  private final class SubmittedJob implements Job {
    private final JobObserver observer;
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();

    /** Belongs to the pool's thread. */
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
