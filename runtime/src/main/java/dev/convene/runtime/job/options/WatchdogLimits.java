package dev.convene.runtime.job.options;

import java.time.Duration;
import java.util.Optional;

/**
 * How long a job may make no progress.
 *
 * @param warn after which the user is told where the ranks are
 * @param end after which the user is told, and the attempt is ended
 */
public record WatchdogLimits(Optional<Duration> warn, Optional<Duration> end) {
  public static final WatchdogLimits NONE = new WatchdogLimits(Optional.empty(), Optional.empty());

  /** The variable that names the file which a rank touches as a sign of progress. */
  public static final String HEARTBEAT_VARIABLE = "CONVENE_HEARTBEAT";

  public boolean isOn() {
    return warn.isPresent() || end.isPresent();
  }
}
