package dev.convene.runtime.core.head;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.placement.PoolHost;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the hosts of a job's next attempt. A spare takes over the entries of the host that it
 * replaces, with their slots, so the ranks are grouped as before. The job keeps its size, since a
 * checkpoint is of use only to a world of the same size.
 */
final class HostReplacer {
  private final Head head;
  private final Deque<String> spares;

  /** Hosts that were replaced because ranks failed there. They are still better than none. */
  private final Deque<String> suspects = new ArrayDeque<>();

  private Optional<String> lastFailedOn = Optional.empty();

  HostReplacer(List<String> spares, Head head) {
    this.spares = new ArrayDeque<>(spares);
    this.head = head;
  }

  /**
   * The job on the hosts of its next attempt.
   *
   * @param failedOn the host of the rank that failed first in the last attempt, if a rank did
   * @param changes is told of each host that is left out
   */
  JobSpec next(JobSpec spec, Placement last, Optional<String> failedOn, Consumer<String> changes) {
    List<String> used = last.hosts().stream().map(Placement.Stop::name).toList();
    JobSpec next = JobDemand.sized(spec, last);
    String failing =
        failedOn.equals(lastFailedOn)
            ? failedOn.filter(used::contains).filter(this::isUp).orElse(null)
            : null;
    lastFailedOn = failedOn;
    String spare = failing == null ? null : take(spares).orElse(null);
    if (failing != null && spare != null) {
      suspects.add(failing);
      changes.accept("with " + spare + " in place of " + failing + ", where two attempts failed");
      next = replaced(next, failing, spare);
    }
    Stream<String> listed =
        next.apps().stream().flatMap(app -> app.hosts().stream()).map(HostEntry::name);
    List<String> lost =
        Stream.concat(used.stream(), listed).distinct().filter(head::isLost).toList();
    for (String host : lost) {
      next = withoutLost(next, host, changes);
    }
    // A host that has come back is a new Node, and may have other cores.
    boolean sameNodes =
        last.hosts().stream().allMatch(host -> head.ledger().status(host.node()).isPresent());
    return spare == null && lost.isEmpty() && sameNodes ? spec : next;
  }

  /** The hosts of an attempt that are not up, or none if there are enough spares for them. */
  List<String> unreplaceable(Placement last) {
    Set<String> up = head.ledger().hosts().stream().map(PoolHost::name).collect(Collectors.toSet());
    List<String> absent =
        last.hosts().stream().map(Placement.Stop::name).filter(name -> !up.contains(name)).toList();
    return absent.size() > spares.stream().filter(up::contains).count() ? absent : List.of();
  }

  private JobSpec withoutLost(JobSpec spec, String host, Consumer<String> changes) {
    Optional<String> spare = take(spares).or(() -> take(suspects));
    if (spare.isPresent()) {
      changes.accept("with " + spare.get() + " in place of " + host);
      return replaced(spec, host, spare.get());
    }
    changes.accept("without " + host);
    // The ranks must not crowd onto the other hosts unless the user has allowed that.
    Layout layout = spec.layout();
    boolean allowed = layout.oversubscription() == Layout.Oversubscription.ALLOWED;
    return spec.eachApp(app -> without(app, host)).layout(allowed ? layout : layout.strict());
  }

  private Optional<String> take(Deque<String> hosts) {
    Optional<String> found = hosts.stream().filter(this::isUp).findFirst();
    found.ifPresent(hosts::remove);
    return found;
  }

  private boolean isUp(String host) {
    return head.ledger().hosts().stream().anyMatch(each -> each.name().equals(host));
  }

  private static JobSpec replaced(JobSpec spec, String host, String spare) {
    return spec.eachApp(
        app ->
            app.hosts(
                app.hosts().stream()
                    .map(entry -> entry.name().equals(host) ? entry.name(spare) : entry)
                    .toList()));
  }

  /** A program keeps its only host, since an empty list means any. */
  private static App without(App app, String host) {
    List<HostEntry> rest = app.hosts().stream().filter(each -> !each.name().equals(host)).toList();
    return rest.isEmpty() ? app : app.hosts(rest);
  }
}
