package dev.convene.runtime.job;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** A job to run. Each method that takes a part gives a copy with that part changed. */
public record JobSpec(
    List<App> apps,
    Layout layout,
    Patience patience,
    Streams streams,
    Limits limits,
    Set<Feature> features) {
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
        Set.of(Feature.HINTS));
  }

  /** So many ranks of each program. */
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

  /** Ends the job, with status 124, when it has run for so long. */
  public JobSpec timeout(Duration limit) {
    return patience(new Patience(Optional.of(limit), patience.grace(), patience.stallAfter()));
  }

  public JobSpec eachApp(UnaryOperator<App> change) {
    List<App> changed = new ArrayList<>(apps);
    changed.replaceAll(change);
    return apps(changed);
  }

  public JobSpec apps(List<App> programs) {
    return new JobSpec(programs, layout, patience, streams, limits, features);
  }

  public JobSpec layout(Layout arrangement) {
    return new JobSpec(apps, arrangement, patience, streams, limits, features);
  }

  public JobSpec patience(Patience times) {
    return new JobSpec(apps, layout, times, streams, limits, features);
  }

  public JobSpec streams(Streams connected) {
    return new JobSpec(apps, layout, patience, connected, limits, features);
  }

  public JobSpec feature(Feature feature, boolean on) {
    Set<Feature> changed = new HashSet<>(features);
    if (on) {
      changed.add(feature);
    } else {
      changed.remove(feature);
    }
    return new JobSpec(apps, layout, patience, streams, limits, changed);
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }
}
