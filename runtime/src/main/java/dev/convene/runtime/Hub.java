package dev.convene.runtime;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.head.Family;
import dev.convene.runtime.head.Head;
import dev.convene.runtime.head.Launches;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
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
import dev.convene.runtime.link.Greeting;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Linux;
import dev.convene.runtime.linux.SystemException;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.node.Node;
import dev.convene.runtime.node.Station;
import dev.convene.runtime.platform.Platform;
import dev.convene.runtime.starter.Offspring;
import dev.convene.runtime.starter.Origin;
import dev.convene.runtime.tool.Venue;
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
public final class Hub implements Venue {
  private static final int SECRET_SIZE = 32;

  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Thread thread =
      Thread.ofPlatform().name("convene-pool").daemon().unstarted(this::run);
  private final Offspring offspring;
  private final Node node;
  private final Head head;
  private final CompletableFuture<Failure> broken = new CompletableFuture<>();

  private volatile @Nullable Porch porch;

  // Guarded by itself.
  private final Set<OwnJob> unfinished = new HashSet<>();
  private @Nullable Failure closed;

  private Hub(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> remarks)
      throws JobException {
    Platform platform = linux.platform();
    Roll roll = Roll.of(cluster, platform.host().name());
    Greeting greeting = new Greeting(Tree.ROOT, roll.nodes(), cluster.access(), Map.of());
    Origin origin = new Origin(platform, greeting, secret(platform), environment, directory);
    Station station;
    try {
      station = Stations.of(origin);
    } catch (JobException e) {
      linux.close();
      throw e;
    }
    offspring = new Offspring(origin);
    node = new Node(platform, station, offspring, message -> loop.soon(() -> toHead(message)));
    Head.Charter charter =
        new Head.Charter(greeting.tree(), roll.workers(), shared, remarks, broken::complete);
    head =
        new Head(
            loop,
            charter,
            Launches.of(station.plugins(), platform.random()),
            message -> loop.soon(() -> node.receive(message)));
  }

  /**
   * Starts a pool, whose jobs wait until all its hosts are up. ssh or srun runs with these
   * variables, in this directory.
   *
   * @param shared whether it is for many jobs, which wait for its slots
   * @param remarks hears of the pool itself, on its thread
   */
  public static Hub open(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> remarks)
      throws JobException {
    try {
      Hub hub = new Hub(cluster, shared, environment, directory, remarks);
      hub.thread.start();
      return hub;
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    OwnJob job = new OwnJob(observer);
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
  public CompletableFuture<Survey> survey(int job, Errand errand) {
    return ask(answer -> head.onlookers(job).send(errand, answer::complete));
  }

  @Override
  public CompletableFuture<Survey> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return ask(
        answer -> {
          if (ranks.isPresent()) {
            head.onlookers(job).signal(signal, ranks.get());
          } else {
            head.family(job).cancel(new Failure.Cancelled(signal), signal);
          }
          answer.complete(Survey.EMPTY);
        });
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    CompletableFuture<JobResult> result = new CompletableFuture<>();
    CompletableFuture<Runnable> leave =
        ask(answer -> answer.complete(head.onlookers(job).follow(observer, result::complete)));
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
    Porch opened = new Porch(this);
    porch = opened;
    loop.soon(() -> opened.openSoon(loop));
    return opened.name();
  }

  @Override
  public String nameOf(int job) {
    return head.nameOf(job);
  }

  @Override
  public CompletableFuture<List<Message.Launch>> launches() {
    return ask(answer -> answer.complete(head.launched()));
  }

  @Override
  public void whenClosed(int descriptor, Runnable action) {
    loop.soon(() -> linux.whenClosed(descriptor, action));
  }

  @Override
  public void suspend(Runnable stop) {
    // A timer runs after the messages that are under way.
    loop.soon(
        () ->
            loop.after(
                Duration.ZERO,
                () -> {
                  offspring.pause();
                  stop.run();
                  offspring.resume();
                }));
  }

  @Override
  public void close() {
    close(new Failure.Cancelled(Signal.TERM));
  }

  /** As {@link #close()}, with this as the failure of the jobs that it ends. */
  void close(Failure cause) {
    List<OwnJob> jobs = shut(cause);
    jobs.forEach(job -> job.cancel(cause, Signal.TERM));
    jobs.forEach(Job::await);
    loop.soon(() -> offspring.close(loop::stop));
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (porch != null) {
      porch.close();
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
      for (OwnJob job : shut(failure)) {
        job.observer.detail(crash.trace());
        job.finish(JobResult.of(failure));
      }
      broken.complete(failure);
    }
  }

  private List<OwnJob> shut(Failure cause) {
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

  private final class OwnJob implements Job {
    private final JobObserver observer;
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();

    /** Belongs to the pool's thread. */
    private @Nullable Family family;

    OwnJob(JobObserver observer) {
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

    private void ifRunning(Consumer<Family> action) {
      loop.soon(
          () -> {
            if (family != null && !result.isDone()) {
              action.accept(family);
            }
          });
    }
  }
}
