package dev.convene.pmix.data;

import java.util.Arrays;

/** How long a published name lasts, unless it is unpublished. */
public enum Persistence {
  /** Until it has been looked up once. */
  FIRST_READ(1),
  /** Until the process that published it ends. */
  PROCESS(2),
  /** Until that process's job ends. */
  JOB(3),
  /** As long as the pool. */
  POOL(4);

  private final int code;

  Persistence(int code) {
    this.code = code;
  }

  /** The standard's number for it. */
  public int code() {
    return code;
  }

  /** The one with this number. Nothing outlasts the pool, so any other is {@link #POOL}. */
  public static Persistence of(long code) {
    return Arrays.stream(values()).filter(each -> each.code == code).findFirst().orElse(POOL);
  }
}
