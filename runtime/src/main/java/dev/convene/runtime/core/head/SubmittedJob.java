package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job from its submission to its result, through all attempts at it.
 *
 * <ol>
 *   <li>It waits for hosts and slots. A cancel or {@link #refuse} then ends it at once.
 *   <li>{@link #launch} starts an attempt, which is a {@link JobFamily}.
 *   <li>If that fails and the job may have restarts, its {@link Restarter} decides whether it waits
 *       again.
 *   <li>{@code done} gets the result, exactly once.
 * </ol>
 */
public final class SubmittedJob {
  private final int id;
  private final Head head;
  private final JobObserver observer;
  private final Consumer<JobResult> done;
  private final long submitted;
  private JobSpec spec;
  private Clock.Timer deadline = Clock.Timer.NONE;

  /** The latest attempt, even if it has ended. */
  private @Nullable JobFamily attempt;

  private @Nullable Restarter restarter;
  private boolean waiting = true;
  private boolean accepted;
  private boolean cancelled;

  SubmittedJob(int id, JobSpec spec, Head head, JobObserver observer, Consumer<JobResult> done) {
    this.id = id;
    this.spec = spec;
    this.head = head;
    this.observer = observer;
    this.done = done;
    submitted = head.clock().micros();
  }

  /** The number by which users know it. Its first attempt has that number too. */
  public int id() {
    return id;
  }

  /** Passes a signal on to every rank. */
  public void forward(Signal signal) {
    attempt().ifPresent(family -> family.forward(signal));
  }

  /** Ends it from outside, for good. From now on, a reader that has stalled is not waited for. */
  public void cancel(Failure cause, Signal signal) {
    cancelled = true;
    if (waiting) {
      finish(JobResult.of(cause));
    } else if (attempt != null) {
      attempt.end(cause, signal, true);
    }
  }

  JobSpec spec() {
    return spec;
  }

  Restarts restarts() {
    return Supervision.of(spec).restarts();
  }

  Optional<String> name() {
    return JobOptions.of(spec).name();
  }

  JobObserver observer() {
    return observer;
  }

  Optional<JobFamily> attempt() {
    return Optional.ofNullable(attempt);
  }

  boolean isCancelled() {
    return cancelled;
  }

  Stream<PoolStatus.JobStatus> status() {
    if (attempt != null && !attempt.members().isEmpty()) {
      return attempt.members().stream().map(RunningJob::status);
    }
    Duration age = Duration.ofMillis((head.clock().micros() - submitted) / 1000);
    List<String> command = spec.apps().getFirst().command();
    return Stream.of(
        new PoolStatus.JobStatus(id, id, PoolStatus.State.WAITING, command, 0, 0, age));
  }

  void accept() {
    if (!accepted) {
      accepted = true;
      observer.accepted(id);
    }
  }

  /**
   * Starts the time limit, unless it runs already. It includes the start of a job's own pool, but
   * not the first wait for slots.
   */
  void startClock() {
    Duration limit = spec.patience().timeout().orElse(null);
    if (limit != null && deadline.equals(Clock.Timer.NONE)) {
      deadline = head.clock().after(limit, () -> timeOut(new Failure.TimedOut(limit)));
    }
  }

  void launch(Message.Launch launch) {
    waiting = false;
    accept();
    startClock();
    JobFamily earlier = attempt;
    attempt = new JobFamily(this, head, launch);
    if (earlier != null) {
      attempt.first().inspector().succeed(earlier.first().inspector());
    }
  }

  /** It cannot be launched. To a batch, that is a failed attempt like any other. */
  void refuse(Failure cause) {
    waiting = false;
    if (restarts().retries()) {
      restarter().attemptFailed(JobResult.of(cause), Optional.empty());
    } else {
      finish(JobResult.of(restarter == null ? cause : restarter.explain(cause)));
    }
  }

  /** No process of the latest attempt is left. */
  void attemptEnded(JobResult result) {
    if (result.failure().isPresent() && restarts().max() > 0) {
      restarter().attemptFailed(result, attempt());
    } else {
      finish(result);
    }
  }

  /** From now on it waits for its next attempt, which is to be this job. */
  void awaitRestart(JobSpec next) {
    spec = next;
    waiting = true;
    if (restarts().retries()) {
      deadline.cancel();
      deadline = Clock.Timer.NONE;
    }
  }

  void hostsChanged() {
    if (restarter != null) {
      restarter.hostsChanged();
    }
  }

  void finish(JobResult result) {
    waiting = false;
    deadline.cancel();
    if (restarter != null) {
      restarter.stop();
    }
    head.ended(this);
    if (attempt != null && restarts().max() > 0) {
      attempt.first().inspector().ended(result);
    }
    head.config().events().ended(id, result);
    done.accept(result);
  }

  private void timeOut(Failure cause) {
    cancelled |= !restarts().retries();
    if (waiting) {
      finish(JobResult.of(cause));
    } else if (attempt != null) {
      attempt.timeOut(cause);
    }
  }

  /** It is made on first use, so that other jobs do not load its classes. */
  private Restarter restarter() {
    if (restarter == null) {
      restarter = new Restarter(this, head);
    }
    return restarter;
  }
}
