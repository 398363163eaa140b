package dev.convene.runtime.core.head;

import java.util.List;

/**
 * Which failures of hosts a pool gets over.
 *
 * @param losses whether the hosts under a lost one attach elsewhere, and are not lost with it
 * @param returns whether the launch and a restart wait for lost hosts, which come back by
 *     themselves
 * @param failedStarts whether the pool does without any host that fails to start
 * @param spares the hosts that it can start without in any case
 */
public record Tolerance(
    boolean losses, boolean returns, boolean failedStarts, List<String> spares) {
  public static final Tolerance NONE = new Tolerance(false, false, false, List.of());
  public static final Tolerance LOSSES = new Tolerance(true, false, false, List.of());
  public static final Tolerance LOSSES_AND_RETURNS = new Tolerance(true, true, false, List.of());
  public static final Tolerance LOSSES_AND_FAILED_STARTS =
      new Tolerance(true, false, true, List.of());

  /** That of a pool which is not a lasting one. */
  public static Tolerance of(boolean shared) {
    return shared ? LOSSES : NONE;
  }

  public Tolerance withSpares(List<String> hosts) {
    return new Tolerance(losses, returns, failedStarts, hosts);
  }

  boolean needsForStart(String host) {
    return !failedStarts && !spares.contains(host);
  }

  boolean needsAllForStart() {
    return !failedStarts && spares.isEmpty();
  }
}
