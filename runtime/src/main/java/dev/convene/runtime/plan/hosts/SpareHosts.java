package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The hosts that a job keeps in reserve. A spare takes over the entries of the host that it
 * replaces, with their slots, so the ranks are grouped as before.
 */
public final class SpareHosts {
  private final Deque<String> unused;

  /** Hosts that were replaced because ranks failed there. They are still better than none. */
  private final Deque<String> suspect = new ArrayDeque<>();

  public SpareHosts(List<String> names) {
    unused = new ArrayDeque<>(names);
  }

  /** Takes the spare for a host that is lost. */
  public Optional<String> forLost(Predicate<String> isUp) {
    return take(unused, isUp).or(() -> take(suspect, isUp));
  }

  /** Takes the spare for a host on which ranks keep failing. */
  public Optional<String> forFailing(String host, Predicate<String> isUp) {
    Optional<String> spare = take(unused, isUp);
    spare.ifPresent(_ -> suspect.add(host));
    return spare;
  }

  /** The job with one host in place of another. */
  public static JobSpec replaced(JobSpec spec, String host, String spare) {
    return spec.eachApp(
        app ->
            app.hosts(
                app.hosts().stream()
                    .map(entry -> entry.name().equals(host) ? entry.name(spare) : entry)
                    .toList()));
  }

  /** The job without a host. A program keeps its only host, since an empty list means any. */
  public static JobSpec without(JobSpec spec, String host) {
    return spec.eachApp(app -> without(app, host));
  }

  private static App without(App app, String host) {
    List<HostEntry> rest = app.hosts().stream().filter(each -> !each.name().equals(host)).toList();
    return rest.isEmpty() ? app : app.hosts(rest);
  }

  private static Optional<String> take(Deque<String> hosts, Predicate<String> isUp) {
    Optional<String> found = hosts.stream().filter(isUp).findFirst();
    found.ifPresent(hosts::remove);
    return found;
  }
}
