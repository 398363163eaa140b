package dev.convene.runtime;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.head.JobRun;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.SystemException;
import dev.convene.runtime.platform.Clock;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job that has been submitted to a pool. Any thread may use it. */
public final class Job {
  private final Clock loop;
  private final CountDownLatch over = new CountDownLatch(1);
  private volatile @Nullable JobResult result;
  private volatile @Nullable Throwable crash;

  /** Belongs to the pool's thread. */
  private @Nullable JobRun run;

  Job(Clock loop) {
    this.loop = loop;
  }

  /** Waits for the job's end. An interrupt cancels the job, which is still waited for. */
  public JobResult await() {
    boolean interrupted = false;
    while (result == null) {
      try {
        over.await();
      } catch (InterruptedException e) {
        interrupted = true;
        cancel();
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return result;
  }

  /** Ends the job with SIGTERM, and with SIGKILL after its grace. */
  public void cancel() {
    cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM);
  }

  /** Sends a signal to every rank's process group. */
  public void signal(Signal signal) {
    ifStarted(started -> started.forward(signal));
  }

  void cancel(Failure cause, Signal signal) {
    ifStarted(started -> started.cancel(cause, signal));
  }

  /** What broke the pool under this job, if anything did. */
  Optional<Throwable> crash() {
    return Optional.ofNullable(crash);
  }

  void started(JobRun started) {
    run = started;
  }

  void finished(JobResult outcome) {
    result = outcome;
    over.countDown();
  }

  void crashed(Throwable cause) {
    crash = cause;
    String message =
        cause instanceof SystemException
            ? cause.getMessage()
            : "internal error: " + cause + "; --verbose shows where";
    finished(JobResult.of(new Failure.Unable(requireNonNull(message))));
  }

  private void ifStarted(Consumer<JobRun> action) {
    loop.soon(
        () -> {
          if (run != null && result == null) {
            action.accept(run);
          }
        });
  }
}
