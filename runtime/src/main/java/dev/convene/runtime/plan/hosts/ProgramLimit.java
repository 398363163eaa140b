package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.JobException;

/** Limits the number of programs in a job, from a file, a command line or a spawn. */
public final class ProgramLimit {
  /** The limit exists because each program gets its own copy of the environment. */
  private static final int MAX_PROGRAMS = 10_000;

  private ProgramLimit() {}

  public static void checkPrograms(int count) throws JobException {
    if (count > MAX_PROGRAMS) {
      throw new JobException("a job may have " + MAX_PROGRAMS + " programs at most");
    }
  }
}
