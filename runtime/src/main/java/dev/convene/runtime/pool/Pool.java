package dev.convene.runtime.pool;

import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.main.LocalPool;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Hosts that run jobs, each as soon as there are free slots for it.
 *
 * <pre>{@code
 * try (Pool pool = Pool.local()) {
 *   JobResult result = pool.submit(JobSpec.of("./solver", "in.dat").ranks(4)).await();
 * }
 * }</pre>
 *
 * <p>Any thread may use it. It leaves the program's signals, streams and other children alone. The
 * JVM needs {@code --enable-native-access}, for this module or for {@code ALL-UNNAMED}.
 */
public final class Pool implements AutoCloseable {
  private final PoolBackend backend;

  private Pool(PoolBackend backend) {
    this.backend = backend;
  }

  /** A pool of this host alone, with a slot for each core. It lives in this JVM. */
  public static Pool local() {
    try {
      return open(Cluster.LOCAL, System.getenv(), notice -> {});
    } catch (JobException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /**
   * A pool of these hosts, whose Head lives in this JVM.
   *
   * @param environment the variables for ssh or srun
   * @param remarks is told of hosts that are late or lost; it must not block
   */
  public static Pool open(
      Cluster cluster, Map<String, String> environment, Consumer<String> remarks)
      throws JobException {
    LocalPool pool =
        LocalPool.open(
            cluster, true, environment, System.getProperty("user.dir"), remarks, Optional.empty());
    var _ = pool.listenUnnamed(PoolKind.EMBEDDED, () -> {});
    return new Pool(pool);
  }

  /**
   * The pool that {@code convene pool start NAME} has started on this host. Closing this leaves it
   * running.
   *
   * @throws JobException if this user has no such pool
   */
  public static Pool connect(String name) throws JobException {
    return new Pool(RunningPools.connect(name));
  }

  /** Submits a job whose output is dropped. If it cannot be started, its result says why. */
  public Job submit(JobSpec spec) {
    return submit(spec, output -> {});
  }

  /**
   * Submits a job, and hands its output over in order. The callback may block, which slows the job
   * and no other; if it throws, the job is ended. It and whatever follows the result run on threads
   * of their own.
   */
  public Job submit(JobSpec spec, Consumer<Output> output) {
    return new CallbackJob(output, observer -> backend.submit(spec, observer));
  }

  /**
   * Submits a job whose observer, and whatever follows its result, run on the pool's thread. They
   * must neither block nor throw.
   */
  public Job submit(JobSpec spec, JobObserver observer) {
    return backend.submit(spec, observer);
  }

  /**
   * Waits until all hosts are up, and returns their state and that of the jobs.
   *
   * @throws JobException if the pool did not come up, or is gone
   */
  public PoolStatus status() throws JobException {
    return PoolBackend.await(backend.status());
  }

  /**
   * For a program that stops itself, as on Ctrl-Z. Runs the work that does so, on any thread, once
   * the signals that jobs were given have been sent, and other hosts have been told to tolerate the
   * silence.
   */
  public void suspend(Runnable stop) {
    backend.suspend(stop);
  }

  /**
   * Ends the jobs that were submitted here and still run, and waits until nothing of them is left.
   */
  @Override
  public void close() {
    backend.close();
  }
}
