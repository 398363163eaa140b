package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.JobException;

/** What a job may ask for, be it in a file, on a command line or by a spawn. */
public final class ProgramLimit {
  /** Each gets its own copy of the environment. */
  private static final int MAX_PROGRAMS = 10_000;

  private ProgramLimit() {}

  public static void checkPrograms(int count) throws JobException {
    if (count > MAX_PROGRAMS) {
      throw new JobException("a job may have " + MAX_PROGRAMS + " programs at most");
    }
  }
}
