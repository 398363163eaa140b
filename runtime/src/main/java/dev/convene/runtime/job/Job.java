package dev.convene.runtime.job;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A job that has been submitted to a pool, with any that it spawns. Any thread may use it. */
public interface Job {
  /**
   * Completes when nothing of the job is left, and never exceptionally. To end the job, use {@link
   * #cancel()}.
   */
  CompletableFuture<JobResult> result();

  /**
   * Ends the job with this signal, and with SIGKILL after its grace. Unless it has failed already,
   * this is its failure.
   */
  void cancel(Failure cause, Signal signal);

  /** Sends a signal to every rank's process group. */
  void signal(Signal signal);

  /** Ends the job with SIGTERM, and with SIGKILL after its grace. */
  default void cancel() {
    cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM);
  }

  /** Waits for the job's end. An interrupt cancels the job, which is still waited for. */
  default JobResult await() {
    try {
      return result().get();
    } catch (InterruptedException | ExecutionException e) {
      cancel();
      JobResult result = result().join();
      Thread.currentThread().interrupt();
      return result;
    }
  }

  /** Waits no longer than the limit. If there is no result by then, the job goes on. */
  default Optional<JobResult> await(Duration limit) throws InterruptedException {
    try {
      return Optional.of(result().get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS));
    } catch (TimeoutException | ExecutionException e) {
      return Optional.empty();
    }
  }
}
