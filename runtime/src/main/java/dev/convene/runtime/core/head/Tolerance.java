package dev.convene.runtime.core.head;

/** Which failures of hosts a pool gets over. */
public enum Tolerance {
  /** Every host must start, and a lost host takes those under it along. */
  NONE,
  /** Every host must start. The hosts under a lost one attach elsewhere. */
  LOSSES,
  /**
   * As {@link #LOSSES}, and the launch and a restart wait for lost hosts, which come back by
   * themselves.
   */
  LOSSES_AND_RETURNS,
  /** As {@link #LOSSES}, and the pool does without hosts that fail to start. */
  LOSSES_AND_FAILED_STARTS;

  /** That of a pool which is not a lasting one. */
  public static Tolerance of(boolean shared) {
    return shared ? LOSSES : NONE;
  }
}
