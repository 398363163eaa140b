package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.plan.hosts.SpareHosts;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Starts a job again after a failure. It serves {@code --max-restarts} and a batch's retries.
 *
 * <ol>
 *   <li>{@link #attemptFailed} is called when no process of the family is left. Under Slurm, it
 *       waits a moment for the report of a signal, and then decides.
 *   <li>The job's observer is told the cause, and says when to go on. A batch logs the attempt
 *       meanwhile.
 *   <li>A host that was cut off gives its ranks their grace period, which is waited for.
 *   <li>Spares replace the hosts that are lost or keep failing, and the family is admitted again.
 * </ol>
 *
 * <p>Each attempt has a job number and a PMIx namespace of its own. So it sees no key of the last
 * one, and no late message of that one can reach it.
 *
 * <p>Caveat: the family may be cancelled during any of the waits, and then calls {@link #stop}.
 */
final class Restarter {
  /** Schedulers warn with these before a time limit. No fault raises them. */
  private static final List<Signal> WARNINGS = List.of(Signal.USR1, Signal.USR2);

  private static final List<Signal> ENDING =
      List.of(Signal.HUP, Signal.INT, Signal.QUIT, Signal.KILL, Signal.TERM);

  /** The two ends of a link notice its loss at most this far apart. */
  private static final Duration LOSS_MARGIN = Duration.ofSeconds(1);

  private final JobFamily family;
  private final Head head;
  private final SpareHosts spares;
  private Optional<String> lastFailedHost = Optional.empty();
  private Clock.Timer timer = Clock.Timer.NONE;
  private boolean stopped;

  Restarter(JobFamily family, Head head) {
    this.family = family;
    this.head = head;
    spares = new SpareHosts(restarts().spares());
  }

  /**
   * Either restarts the family, or finishes it.
   *
   * @param failedAt when the Head first heard of the failure
   * @param sent the signals that the attempt's ranks were sent through Convene
   */
  void attemptFailed(Message.Launch launch, JobResult result, long failedAt, Set<Signal> sent) {
    Runnable decide = () -> decide(launch, result, sent);
    timer = head.clock().after(head.slurmEnding().reportDelay(failedAt), decide);
  }

  void stop() {
    stopped = true;
    timer.cancel();
  }

  /** The failure of a job whose next attempt has found no place. It keeps the last status. */
  Failure explain(Failure refusal, Failure last) {
    return restarts().retries()
        ? refusal
        : new Failure.Unable(last.status(), "cannot restart the job: " + refusal.message());
  }

  private Restarts restarts() {
    return Supervision.of(family.spec()).restarts();
  }

  private void decide(Message.Launch launch, JobResult result, Set<Signal> sent) {
    Failure failure = result.failure().orElseThrow();
    boolean allowed = restarts().count() < restarts().max();
    Optional<Signal> signal = restarts().retries() ? Optional.empty() : signal(failure, sent);
    if (family.isCancelled() || head.slurmEnding().cause().isPresent() || head.isBroken()) {
      family.finish();
    } else if (!allowed || signal.isPresent()) {
      String why =
          allowed
              ? "it was sent " + signal.orElseThrow()
              : "it has had the " + restarts().max() + " that --max-restarts allows";
      tell("the job gets no restart, since " + why);
      family.finish();
    } else {
      family.awaitRestart(Supervision.with(family.spec(), restarts().after(launch.name())));
      head.config().events().restarting(family.id(), restarts().count(), failure);
      Runnable proceed = () -> awaitLostRanks(launch, failure);
      family.observer().restarting(result, () -> head.clock().soon(proceed));
    }
  }

  /** The user's or the scheduler's signal that has caused a failure, if one has. */
  private static Optional<Signal> signal(Failure failure, Set<Signal> sent) {
    int killer = own(failure) instanceof Failure.Exited exited ? exited.status() - 128 : 0;
    return Stream.concat(sent.stream(), WARNINGS.stream())
        .filter(signal -> ENDING.contains(signal) || signal.number() == killer)
        .findFirst();
  }

  private static Failure own(Failure failure) {
    return failure instanceof Failure.OfSpawned spawned ? spawned.cause() : failure;
  }

  private void awaitLostRanks(Message.Launch launch, Failure failure) {
    if (stopped) {
      return;
    }
    Duration wait = Duration.ZERO;
    if (family.hasLostHost()) {
      wait = launch.spec().patience().grace().plus(LOSS_MARGIN);
      tell("waiting " + Times.format(wait) + ", in which a host that is cut off kills its ranks");
    }
    timer = head.clock().after(wait, () -> restart(launch.placement(), failure));
  }

  private void restart(Placement last, Failure failure) {
    if (head.slurmEnding().cause().isPresent()) {
      family.refuse(head.slurmEnding().cause().get());
      return;
    }
    List<String> changes = new ArrayList<>();
    JobSpec spec = withoutFailingHost(family.spec(), last, failure, changes);
    spec = withoutLostHosts(spec, last, changes);
    tell("restart " + restarts().count() + " of " + restarts().max() + String.join("", changes));
    family.restart(spec);
  }

  private JobSpec withoutFailingHost(
      JobSpec spec, Placement last, Failure failure, List<String> changes) {
    Optional<String> earlier = lastFailedHost;
    lastFailedHost =
        own(failure) instanceof Failure.OfRank rank ? Optional.of(rank.host()) : Optional.empty();
    String host = lastFailedHost.filter(this::isUp).orElse(null);
    if (host == null
        || !earlier.equals(lastFailedHost)
        || last.hosts().stream().noneMatch(used -> used.name().equals(host))) {
      return spec;
    }
    Optional<String> spare = spares.forFailing(host, this::isUp);
    if (spare.isEmpty()) {
      return spec;
    }
    changes.add(", with " + spare.get() + " in place of " + host + ", where two attempts failed");
    return SpareHosts.replaced(sized(spec, last), host, spare.get());
  }

  private JobSpec withoutLostHosts(JobSpec asked, Placement last, List<String> changes) {
    List<String> lost =
        Stream.concat(
                last.hosts().stream().map(Placement.Stop::name),
                asked.apps().stream().flatMap(app -> app.hosts().stream()).map(HostEntry::name))
            .distinct()
            .filter(head::isLost)
            .toList();
    JobSpec spec = lost.isEmpty() ? asked : sized(asked, last);
    for (String host : lost) {
      Optional<String> spare = spares.forLost(this::isUp);
      if (spare.isPresent()) {
        changes.add(", with " + spare.get() + " in place of " + host);
        spec = SpareHosts.replaced(spec, host, spare.get());
      } else {
        changes.add(", without " + host);
        spec = SpareHosts.without(spec, host);
        // The ranks must not crowd onto the other hosts unless the user has allowed that.
        boolean allowed = spec.layout().oversubscription() == Layout.Oversubscription.ALLOWED;
        spec = allowed ? spec : spec.layout(spec.layout().strict());
      }
    }
    return spec;
  }

  /** A checkpoint is of use only to a world of the same size. */
  private JobSpec sized(JobSpec spec, Placement last) {
    return restarts().retries() ? spec : JobDemand.sized(spec, last);
  }

  private boolean isUp(String host) {
    return head.ledger().hosts().stream().anyMatch(each -> each.name().equals(host));
  }

  /** A batch has its own words for its retries. */
  private void tell(String text) {
    if (!restarts().retries()) {
      family.observer().notice(text);
    }
  }
}
