package dev.convene.runtime.text;

/** The job ids that users see, such as {@code lab.2}. */
public final class JobIds {
  private JobIds() {}

  /** A pool with no name is known by its pid, and the id of its first job is that pid alone. */
  public static String of(String pool, int job) {
    return job == 1 && Ranges.number(pool) > 0 ? pool : pool + "." + job;
  }
}
