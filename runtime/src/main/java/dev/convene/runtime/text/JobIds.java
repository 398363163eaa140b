package dev.convene.runtime.text;

/** What the command calls jobs. */
public final class JobIds {
  private JobIds() {}

  /** A pool with no name goes by its process's id, and so does its first job. */
  public static String of(String pool, int job) {
    return job == 1 && Ranges.number(pool) > 0 ? pool : pool + "." + job;
  }
}
