package dev.convene.runtime.job;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * A job to run. Start with {@link #of}; each method that takes a part gives a copy with that part
 * changed.
 *
 * @param apps its programs, whose ranks form one world in this order
 * @param layout how ranks are dealt to hosts and bound to CPUs
 * @param patience its time limits
 * @param streams how the ranks' stdin, stdout and stderr are connected
 * @param limits the ranks' resource limits and umask
 * @param features what is switched on for it
 */
public record JobSpec(
    List<App> apps,
    Layout layout,
    Patience patience,
    Streams streams,
    Limits limits,
    Set<Feature> features,
    Optional<Harvest> harvest) {
  public JobSpec {
    apps = List.copyOf(apps);
    features = Set.copyOf(features);
    if (apps.isEmpty()) {
      throw new IllegalArgumentException("a job needs a program");
    }
  }

  /** One program, with this JVM's environment and directory, and a rank in each slot. */
  public static JobSpec of(String... command) {
    return new JobSpec(
        List.of(App.of(command)),
        Layout.DEFAULT,
        Patience.DEFAULT,
        Streams.DETACHED,
        Limits.NONE,
        Set.of(Feature.HINTS),
        Optional.empty());
  }

  /** Starts this number of ranks of each program. */
  public JobSpec ranks(int count) {
    return eachApp(app -> app.ranks(count));
  }

  /** Runs even in a pool that has fewer slots than it has ranks. */
  public JobSpec oversubscribe() {
    return layout(layout.oversubscribed());
  }

  /** Sets a variable for each program. */
  public JobSpec variable(String name, String value) {
    return eachApp(app -> app.environment(app.environment().with(name, value)));
  }

  /** Starts each program in this directory. */
  public JobSpec directory(Path path) {
    return eachApp(
        app ->
            new App(
                app.command(),
                app.ranks(),
                app.environment(),
                path.toAbsolutePath().toString(),
                app.searchPath(),
                app.hosts(),
                app.set()));
  }

  /** Ends the job, with status 124, when it has run for this long. */
  public JobSpec timeout(Duration limit) {
    return patience(new Patience(Optional.of(limit), patience.grace(), patience.stallAfter()));
  }

  /** Changes each program in the same way. */
  public JobSpec eachApp(UnaryOperator<App> change) {
    List<App> changed = new ArrayList<>(apps);
    changed.replaceAll(change);
    return apps(changed);
  }

  /** With these programs in place of its own. */
  public JobSpec apps(List<App> programs) {
    return new JobSpec(programs, layout, patience, streams, limits, features, harvest);
  }

  /** With its ranks placed and bound in this way. */
  public JobSpec layout(Layout arrangement) {
    return new JobSpec(apps, arrangement, patience, streams, limits, features, harvest);
  }

  /** With these time limits. */
  public JobSpec patience(Patience times) {
    return new JobSpec(apps, layout, times, streams, limits, features, harvest);
  }

  /** With its streams connected in this way. */
  public JobSpec streams(Streams connected) {
    return new JobSpec(apps, layout, patience, connected, limits, features, harvest);
  }

  public JobSpec harvest(Harvest files) {
    return new JobSpec(apps, layout, patience, streams, limits, features, Optional.of(files));
  }

  /** With a feature switched on or off. */
  public JobSpec feature(Feature feature, boolean on) {
    Set<Feature> changed = new HashSet<>(features);
    if (on) {
      changed.add(feature);
    } else {
      changed.remove(feature);
    }
    return new JobSpec(apps, layout, patience, streams, limits, changed, harvest);
  }

  /** The name of the job that these ranks debug, if they are a debugger's daemons. */
  public Optional<String> debugTarget() {
    return has(Feature.DAEMONS)
        ? Optional.ofNullable(apps.getFirst().environment().chosen().get(Feature.DEBUG_TARGET))
        : Optional.empty();
  }

  /** Whether a feature is on. */
  public boolean has(Feature feature) {
    return features.contains(feature);
  }
}
