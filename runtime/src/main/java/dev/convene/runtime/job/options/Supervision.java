package dev.convene.runtime.job.options;

import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Streams;

/** What Convene does when a job hangs or fails. */
public record Supervision(WatchdogLimits watchdog, Restarts restarts) {
  static final Supervision NONE = new Supervision(WatchdogLimits.NONE, Restarts.NONE);

  public static Supervision of(JobSpec spec) {
    return JobOptions.of(spec).supervision();
  }

  /**
   * The job with a watchdog. Its stdout is a terminal, since programs hold back output to a pipe.
   */
  public static JobSpec with(JobSpec spec, WatchdogLimits watchdog) {
    Streams old = spec.streams();
    return JobOptions.of(spec)
        .supervision(new Supervision(watchdog, of(spec).restarts))
        .applyTo(
            spec.streams(new Streams(old.stdin(), true, old.merged(), old.stdout(), old.stderr())));
  }

  public static JobSpec with(JobSpec spec, Restarts restarts) {
    return JobOptions.of(spec)
        .supervision(new Supervision(of(spec).watchdog, restarts))
        .applyTo(spec);
  }
}
