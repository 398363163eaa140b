package dev.convene.runtime.client.batch;

import dev.convene.runtime.job.Failure;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a batch starts no more jobs, though those that run may finish: near the end of its
 * allocation, or after too many failures. It belongs to the event thread.
 */
final class StartLimits {
  /** Its status is EX_TEMPFAIL, which asks for another try. */
  private static final Failure LATE =
      new Failure.Unable(75, "the allocation is near its end, and work remains");

  private final BatchConfig config;
  private long failures;
  private @Nullable Failure reached;
  private boolean workRemains;

  StartLimits(BatchConfig config) {
    this.config = config;
  }

  void countFailure() {
    failures++;
  }

  /** Returns true once, when a limit has just been reached. */
  boolean check() {
    if (reached != null) {
      return false;
    } else if (config.halt().isPresent() && failures >= config.halt().getAsInt()) {
      int most = config.halt().getAsInt();
      String jobs = most == 1 ? "1 job has" : most + " jobs have";
      reached = new Failure.Unable(1, jobs + " failed, which is the limit of --halt");
    } else if (config.lastStart().filter(Instant.now()::isAfter).isPresent()) {
      reached = LATE;
    }
    return reached != null;
  }

  /** Why no job may start, as of the last {@link #check}. */
  Optional<Failure> reached() {
    return Optional.ofNullable(reached);
  }

  /** Notes that a job has not run because of the limit. */
  void leftOut() {
    workRemains = true;
  }

  /** Notes that more input may come. After {@code --halt}, the batch does not wait for it. */
  void inputRemains() {
    workRemains |= reached != null && !reached.equals(LATE);
  }

  /** The reason to end the batch when no job runs, if a limit has cut it short. */
  Optional<Failure> stopCause() {
    return workRemains ? reached() : Optional.empty();
  }
}
