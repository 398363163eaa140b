package dev.convene.pmix.data;

import java.util.Arrays;

/** Whom a published name or an event reaches. */
public enum Range {
  /** The process itself. */
  PROCESS(7),
  /** The processes on its host. */
  HOST(2),
  /** The ranks of its job. */
  JOB(3),
  /** For a name, every job of the pool. For an event, the jobs that are related by spawns. */
  SESSION(4),
  /** Every job of the pool. */
  GLOBAL(5),
  /** The processes that an event lists. */
  LISTED(6),
  /** The launcher alone. */
  LAUNCHER(1);

  private final int code;

  Range(int code) {
    this.code = code;
  }

  /** The standard's number for it. */
  public int code() {
    return code;
  }

  /** The range with this number. Any other stands for the default, {@link #SESSION}. */
  public static Range of(long code) {
    return Arrays.stream(values()).filter(range -> range.code == code).findFirst().orElse(SESSION);
  }
}
