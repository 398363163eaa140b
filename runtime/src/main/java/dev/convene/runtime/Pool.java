package dev.convene.runtime;

import dev.convene.runtime.head.Head;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Linux;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.node.Node;
import dev.convene.runtime.platform.Platform;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Hosts that run jobs. Any thread may use it; the Head and the Node live on one of its own. */
public final class Pool implements AutoCloseable {
  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Thread thread =
      Thread.ofPlatform().name("convene-pool").daemon().unstarted(this::run);
  private final Node node;
  private final Head head;

  // Guarded by itself.
  private final Set<Job> unfinished = new HashSet<>();
  private boolean closed;

  private Pool() {
    Platform platform = linux.platform();
    node = new Node(platform, message -> loop.soon(() -> toHead(message)));
    head =
        new Head(
            loop,
            platform.random().getAsLong(),
            platform.host(),
            message -> loop.soon(() -> node.receive(message)));
  }

  /** A pool of this host alone. */
  public static Pool local() {
    Pool pool = new Pool();
    pool.thread.start();
    return pool;
  }

  /** Starts a job whose output is dropped. */
  public Job submit(JobSpec spec) {
    return submit(spec, new JobObserver() {});
  }

  /** Starts a job. If it cannot be started, its result says why. */
  public Job submit(JobSpec spec, JobObserver observer) {
    Job job = new Job(loop);
    synchronized (unfinished) {
      if (closed) {
        throw new IllegalStateException("the pool is closed");
      }
      unfinished.add(job);
    }
    loop.soon(
        () -> {
          try {
            job.started(head.submit(spec, observer, result -> finish(job, result)));
          } catch (JobException e) {
            finish(job, JobResult.of(e.failure()));
          }
        });
    return job;
  }

  /** Ends the jobs that still run, and waits until nothing of them is left. */
  @Override
  public void close() {
    List<Job> jobs = shut();
    jobs.forEach(Job::cancel);
    jobs.forEach(Job::await);
    loop.soon(loop::stop);
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  Linux linux() {
    return linux;
  }

  private void toHead(Message.Up message) {
    head.receive(message);
  }

  private void run() {
    try {
      loop.run();
      linux.close();
    } catch (RuntimeException | Error e) {
      linux.close();
      shut().forEach(job -> job.crashed(e));
    }
  }

  private List<Job> shut() {
    synchronized (unfinished) {
      closed = true;
      return List.copyOf(unfinished);
    }
  }

  private void finish(Job job, JobResult result) {
    synchronized (unfinished) {
      unfinished.remove(job);
    }
    job.finished(result);
  }
}
