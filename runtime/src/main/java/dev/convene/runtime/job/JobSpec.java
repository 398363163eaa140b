package dev.convene.runtime.job;

import java.util.List;
import java.util.OptionalInt;

/**
 * A job to run.
 *
 * @param hints whether MPIs may be told to skip hardware that the pool does not have
 */
public record JobSpec(List<App> apps, Patience patience, Streams streams, boolean hints) {
  public JobSpec {
    apps = List.copyOf(apps);
    if (apps.isEmpty()) {
      throw new IllegalArgumentException("a job needs a program");
    }
  }

  /** One program, with this JVM's environment and directory, and a rank in each slot. */
  public static JobSpec of(String... command) {
    App app =
        new App(
            List.of(command), OptionalInt.empty(), System.getenv(), System.getProperty("user.dir"));
    return new JobSpec(List.of(app), Patience.DEFAULT, Streams.DETACHED, true);
  }

  /** This job with so many ranks of each program. */
  public JobSpec ranks(int count) {
    return new JobSpec(
        apps.stream().map(app -> app.ranks(count)).toList(), patience, streams, hints);
  }

  public JobSpec streams(Streams connected) {
    return new JobSpec(apps, patience, connected, hints);
  }

  public JobSpec patience(Patience limits) {
    return new JobSpec(apps, limits, streams, hints);
  }
}
