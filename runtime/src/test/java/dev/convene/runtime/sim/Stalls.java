package dev.convene.runtime.sim;

import dev.convene.runtime.core.platform.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** What hangs in a simulated cluster. A stall of {@link #FOR_EVER} never ends. */
public final class Stalls {
  public static final Duration FOR_EVER = Duration.ofDays(365);

  /** A stalled exec. SIGKILL ends one that is {@code killable}, as it does on NFS. */
  record Exec(Duration time, boolean killable) {}

  /** By {@code HOST:PATH}, how long each call on that file takes. */
  final Map<String, Duration> files = new HashMap<>();

  /** By the rank, in the pool's first job. */
  final Map<Integer, Exec> execs = new HashMap<>();

  /** How long it takes to get the ranks' stacks. */
  Duration stacks = Duration.ZERO;

  /** Runs work after a stall, unless that is for ever. */
  static Clock.Timer after(Clock clock, Duration stall, Runnable work) {
    return stall.equals(FOR_EVER) ? Clock.Timer.NONE : clock.after(stall, work);
  }
}
