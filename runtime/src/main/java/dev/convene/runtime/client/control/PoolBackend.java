package dev.convene.runtime.client.control;

import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Crash;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A pool that runs jobs, in this process or in another. Any thread may use it. */
public interface PoolBackend extends AutoCloseable {
  /** Starts a job as soon as it has slots. If it cannot be started, its result says why. */
  Job submit(JobSpec spec, JobObserver observer);

  /**
   * Completes once the pool is up, or with a {@link JobException} if it never will be, or is gone.
   */
  CompletableFuture<PoolSnapshot> snapshot();

  /** As {@link #snapshot}, without the hosts' states. */
  default CompletableFuture<PoolStatus> status() {
    return snapshot().thenApply(PoolSnapshot::status);
  }

  /** Adds hosts, and completes when each of them is up or has failed. */
  CompletableFuture<Growth> grow(List<HostEntry> hosts);

  /** Begins to drain all of these hosts or none, and completes with the pool's names for them. */
  CompletableFuture<List<String>> drain(List<String> hosts);

  /**
   * Sends a request to the Nodes of any job of the pool. The result fails with a {@link
   * JobException} if that job has no ranks.
   */
  CompletableFuture<Inspection> inspect(int job, InspectRequest request);

  /**
   * Signals some ranks of any job, or if none are named, ends it and its family with that signal.
   */
  CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks);

  /**
   * Gives an observer the output and exits of any job from now on. Cancelling the returned job only
   * stops the following.
   */
  Job follow(int job, JobObserver observer);

  /**
   * Slurm has sent a signal to a command that uses this pool. Returns false if the pool is known
   * not to be in that Slurm job.
   */
  default boolean slurmSignal(String slurmJob, Signal signal) {
    return false;
  }

  /** Runs work that stops this process, once all earlier requests have been sent. */
  void suspend(Runnable stop);

  /**
   * Ends the jobs that were submitted through this object, and waits until nothing of them is left.
   */
  @Override
  void close();

  /** The failure that has ended a future. */
  static Failure failureOf(Throwable error) {
    return (error instanceof CompletionException ? error.getCause() : error)
            instanceof JobException known
        ? known.failure()
        : new Crash(error).failure();
  }

  /** Waits for a future that fails with a {@link JobException}, unless it has crashed. */
  static <T> T await(CompletableFuture<T> future) throws JobException {
    try {
      return future.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof JobException known) {
        throw known;
      }
      throw e;
    }
  }
}
