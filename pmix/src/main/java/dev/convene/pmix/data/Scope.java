package dev.convene.pmix.data;

/** Who may read a value that a rank puts. The rank itself always may. */
public enum Scope {
  /** Ranks on the same host. */
  LOCAL,
  /** Ranks on other hosts. */
  REMOTE,
  /** All ranks. */
  GLOBAL
}
