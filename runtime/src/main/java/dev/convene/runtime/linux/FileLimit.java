package dev.convene.runtime.linux;

import dev.convene.runtime.job.JobException;

/**
 * The limit on open files: raised for Convene when a job needs it, and left as it was for the
 * ranks.
 */
final class FileLimit {
  private static final int RLIMIT_NOFILE = 7;

  /** Two streams, a pidfd, two ends of a lifeline and a socket. */
  private static final int PER_RANK = 6;

  /** The JVM's own, the loop's, and room for connections that have not said who they are. */
  private static final int BASE = 48;

  private final long users;
  private final long hard;
  private boolean raised;

  FileLimit() {
    Memory limits = Memory.scratch();
    Libc.GETRLIMIT.must(RLIMIT_NOFILE, limits.address());
    users = limits.getLong(0);
    hard = limits.getLong(8);
  }

  void makeRoomFor(int ranks) throws JobException {
    long needed = BASE + (long) PER_RANK * ranks;
    if (needed > hard) {
      throw new JobException(
          ranks
              + (ranks == 1 ? " rank needs " : " ranks need ")
              + needed
              + " open files, but the hard limit is "
              + hard
              + "; raise it (ulimit -Hn) or start fewer ranks");
    }
    if (needed > users / 2 && !raised && users < hard) {
      raised = true;
      set(hard);
    }
  }

  /** Makes a call with the user's limit in force, for a child to inherit. */
  int asUser(java.util.function.IntSupplier call) {
    if (!raised) {
      return call.getAsInt();
    }
    set(users);
    try {
      return call.getAsInt();
    } finally {
      set(hard);
    }
  }

  private void set(long soft) {
    Libc.SETRLIMIT.must(
        RLIMIT_NOFILE, Memory.scratch().putLong(0, soft).putLong(8, hard).address());
  }
}
