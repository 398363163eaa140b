package dev.convene.runtime;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.head.Head;
import dev.convene.runtime.head.Launches;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.link.Greeting;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Linux;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.node.Node;
import dev.convene.runtime.node.Station;
import dev.convene.runtime.platform.Platform;
import dev.convene.runtime.starter.Offspring;
import dev.convene.runtime.starter.Origin;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Hosts that run jobs. Any thread may use it; the Head and the Node live on one of its own. */
public final class Pool implements AutoCloseable {
  private static final int SECRET_SIZE = 32;

  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Thread thread =
      Thread.ofPlatform().name("convene-pool").daemon().unstarted(this::run);
  private final Offspring offspring;
  private final Node node;
  private final Head head;

  // Guarded by itself.
  private final Set<Job> unfinished = new HashSet<>();
  private boolean closed;

  private Pool(Cluster cluster, Map<String, String> environment, String directory)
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
    head =
        new Head(
            loop,
            greeting.tree(),
            roll.workers(),
            Launches.of(station.plugins(), platform.random()),
            message -> loop.soon(() -> node.receive(message)));
  }

  /** A pool of this host alone. */
  public static Pool local() {
    try {
      return open(Cluster.LOCAL, System.getenv(), "/");
    } catch (JobException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Starts a pool, whose jobs wait until all its hosts are up. ssh or srun runs with these
   * variables, in this directory.
   */
  static Pool open(Cluster cluster, Map<String, String> environment, String directory)
      throws JobException {
    Pool pool = new Pool(cluster, environment, directory);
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
    loop.soon(() -> job.started(head.submit(spec, observer, result -> finish(job, result))));
    return job;
  }

  /** Ends the jobs that still run, and waits until nothing of them is left. */
  @Override
  public void close() {
    List<Job> jobs = shut();
    jobs.forEach(Job::cancel);
    jobs.forEach(Job::await);
    loop.soon(() -> offspring.close(loop::stop));
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  Linux linux() {
    return linux;
  }

  Offspring offspring() {
    return offspring;
  }

  private void toHead(Message message) {
    head.receive((Message.Up) message);
  }

  private static byte[] secret(Platform platform) {
    ByteWriter secret = new ByteWriter();
    while (secret.size() < SECRET_SIZE) {
      secret.integer(platform.random().getAsLong(), Long.BYTES);
    }
    return secret.toArray();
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
