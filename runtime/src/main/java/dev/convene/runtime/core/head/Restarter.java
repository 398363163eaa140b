package dev.convene.runtime.core.head;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Starts a job again after a failure. It serves {@code --max-restarts} and a batch's retries.
 *
 * <ol>
 *   <li>{@link #attemptFailed} is called when no process of the attempt is left. Under Slurm, it
 *       waits a moment for the report of a signal, and then decides.
 *   <li>The job's observer is told the cause, and says when to go on. A batch logs the attempt
 *       meanwhile.
 *   <li>A host that was cut off gives its ranks their grace period, which is waited for.
 *   <li>Where lost hosts come back by themselves, they are waited for, up to the start limit.
 *   <li>The {@link HostReplacer} chooses the hosts, and the job is admitted again.
 * </ol>
 *
 * <p>Each attempt has a job number and a PMIx namespace of its own. So it sees no key of the last
 * one, and no late message of that one can reach it.
 *
 * <p>Caveat: the job may be cancelled during any of the waits, and then calls {@link #stop}.
 */
final class Restarter {
  /** The two ends of a link notice its loss at most this far apart. */
  private static final Duration LOSS_MARGIN = Duration.ofSeconds(1);

  /** A wait for the lost hosts of the last attempt. */
  private record ReturnWait(Placement last, Runnable then) {}

  private final SubmittedJob job;
  private final Head head;
  private final HostReplacer hosts;
  private Clock.Timer timer = Clock.Timer.NONE;
  private int lastStatus;
  private boolean stopped;

  private @Nullable ReturnWait returns;

  Restarter(SubmittedJob job, Head head) {
    this.job = job;
    this.head = head;
    hosts = new HostReplacer(job.restarts().spares(), head);
  }

  /** Either restarts the job, or finishes it. {@code attempt} is empty if it was refused. */
  void attemptFailed(JobResult result, Optional<JobFamily> attempt) {
    lastStatus = result.status();
    Duration delay =
        attempt
            .map(ended -> head.slurmEnding().reportDelay(ended.failedAt()))
            .orElse(Duration.ZERO);
    timer = head.clock().after(delay, () -> decide(result, attempt));
  }

  void stop() {
    stopped = true;
    returns = null;
    timer.cancel();
  }

  /** A host has joined or left, so the wait for lost hosts may be over. */
  void hostsChanged() {
    if (returns != null && (head.isBroken() || hosts.unreplaceable(returns.last).isEmpty())) {
      timer.cancel();
      // The Head is in the middle of a change.
      timer = head.clock().after(Duration.ZERO, returns.then);
    }
  }

  /** The failure of a job whose next attempt has found no place. It keeps the last status. */
  Failure explain(Failure refusal) {
    return refusal instanceof Failure.Unable
        ? new Failure.Unable(lastStatus, "cannot restart the job: " + refusal.message())
        : refusal;
  }

  private void decide(JobResult result, Optional<JobFamily> attempt) {
    Failure failure = result.failure().orElseThrow();
    Restarts restarts = job.restarts();
    Optional<Signal> signal = attempt.flatMap(ended -> ended.signalBehind(own(failure)));
    if (job.isCancelled() || head.slurmEnding().cause().isPresent() || head.isBroken()) {
      job.finish(result);
    } else if (restarts.count() == restarts.max()) {
      tell(
          "the job gets no restart, since it has had the " + restarts.max() + " of --max-restarts");
      job.finish(result);
    } else if (signal.isPresent()) {
      tell("the job gets no restart, since it was sent " + signal.get());
      job.finish(result);
    } else {
      job.awaitRestart(Supervision.with(job.spec(), restarts.next(head.nameOf(job.id()))));
      head.config().events().restarting(job.id(), restarts.count() + 1, failure);
      Runnable proceed = () -> awaitLostRanks(failure, attempt);
      job.observer().restarting(result, () -> head.clock().soon(proceed));
    }
  }

  private static Failure own(Failure failure) {
    return failure instanceof Failure.OfSpawned spawned ? spawned.cause() : failure;
  }

  private void awaitLostRanks(Failure failure, Optional<JobFamily> attempt) {
    if (stopped) {
      return;
    }
    Duration wait = Duration.ZERO;
    if (attempt.filter(JobFamily::hasLostHost).isPresent()) {
      wait = job.spec().patience().grace().plus(LOSS_MARGIN);
      tell("waiting " + Times.format(wait) + ", in which a host that is cut off kills its ranks");
    }
    timer = head.clock().after(wait, () -> awaitReturns(failure, attempt));
  }

  private void awaitReturns(Failure failure, Optional<JobFamily> attempt) {
    Membership.Linking linking = head.config().linking();
    if (!linking.tolerance().returns()) {
      restart(failure, attempt);
      return;
    }
    Placement last = attempt.orElseThrow().first().launch().placement();
    Duration limit = linking.access().startTimeout();
    List<String> absent = hosts.unreplaceable(last).stream().filter(head::isLost).toList();
    if (!absent.isEmpty()) {
      tell(
          "waiting up to "
              + Times.format(limit)
              + " for "
              + String.join(", ", absent)
              + " to come back");
    }
    Runnable then =
        () -> {
          returns = null;
          restart(failure, attempt);
        };
    returns = new ReturnWait(last, then);
    timer = head.clock().after(limit, then);
    hostsChanged();
  }

  private void restart(Failure failure, Optional<JobFamily> attempt) {
    if (head.slurmEnding().cause().isPresent()) {
      job.finish(JobResult.of(head.slurmEnding().cause().get()));
      return;
    }
    Restarts restarts = job.restarts();
    if (!restarts.retries()) {
      StringJoiner text = new StringJoiner(", ");
      text.add("restart " + restarts.count() + " of " + restarts.max());
      Optional<String> failedOn =
          own(failure) instanceof Failure.OfRank rank ? Optional.of(rank.host()) : Optional.empty();
      Placement last = attempt.orElseThrow().first().launch().placement();
      job.awaitRestart(hosts.next(job.spec(), last, failedOn, text::add));
      tell(text.toString());
    }
    head.restart(job);
  }

  /** A batch has its own words for its retries. */
  private void tell(String text) {
    if (!job.restarts().retries()) {
      job.observer().notice(text);
    }
  }
}
