package dev.convene.runtime.client.control;

/** How this user's PMIx tools can find a pool. */
public enum ToolAccess {
  /** They cannot connect. */
  NONE,
  /** By its pid, or by a search of the temporary directory. */
  BY_PID,
  /** Also as the host's system server. */
  SYSTEM_SERVER
}
