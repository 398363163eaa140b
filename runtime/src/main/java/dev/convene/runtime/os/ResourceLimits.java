package dev.convene.runtime.os;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * Resource limits. Convene raises its own limit on open files when a job needs more, and works out
 * the limits that each child sets for itself before its exec.
 */
final class ResourceLimits {
  /**
   * Three streams, a pidfd and two ends of a lifeline, or for most ranks a socket in place of
   * stdin.
   */
  private static final int PER_RANK = 6;

  /** The JVM's own, the loop's, and room for connections that have not said who they are. */
  private static final int BASE = 48;

  private record Limit(long soft, long hard) {}

  private final Map<Limits.Resource, Limit> own = new EnumMap<>(Limits.Resource.class);
  private final long usersFiles;

  ResourceLimits() {
    for (Limits.Resource resource : Limits.Resource.values()) {
      own.put(resource, get(resource));
    }
    usersFiles = own(Limits.Resource.FILES).soft();
  }

  /** The limits and umask of this process, which its ranks should get on every host. */
  static Limits current() {
    Map<Limits.Resource, Long> soft = new EnumMap<>(Limits.Resource.class);
    for (Limits.Resource resource : Limits.Resource.values()) {
      soft.put(resource, get(resource).soft());
    }
    int umask = Libc.umask(0777);
    Libc.umask(umask);
    return new Limits(soft, OptionalInt.of(umask));
  }

  static long maxRanks() {
    return Math.max(0, get(Limits.Resource.FILES).hard() - BASE) / PER_RANK;
  }

  synchronized void makeRoomFor(int ranks, int inherited) throws JobException {
    Limit files = own(Limits.Resource.FILES);
    long needed = BASE + inherited + (long) PER_RANK * ranks;
    if (needed > files.hard()) {
      throw new JobException(
          ranks
              + (ranks == 1 ? " rank needs " : " ranks need ")
              + needed
              + " open files, but the hard limit is "
              + files.hard()
              + "; raise it (ulimit -Hn) or start fewer ranks");
    }
    if (needed > files.soft() / 2) {
      own.put(Limits.Resource.FILES, new Limit(files.hard(), files.hard()));
      Libc.must(
          "setrlimit", Libc.setrlimit(number(Limits.Resource.FILES), files.hard(), files.hard()));
    }
  }

  /**
   * The limits that a child must set, as a resource, a soft limit and a hard limit for each. It
   * gets those that are wanted, as far as the hard limits allow, and the user's limit on open files
   * in place of Convene's raised one.
   */
  synchronized long[] forChild(Limits wanted) {
    long[] values = new long[3 * own.size()];
    int count = 0;
    for (Limits.Resource resource : Limits.Resource.values()) {
      Limit limit = own(resource);
      boolean files = resource == Limits.Resource.FILES;
      long soft =
          within(resource, wanted.soft().getOrDefault(resource, files ? usersFiles : limit.soft()));
      // The limit on files is always set, because a later job may make Convene raise its own.
      if (files || soft != limit.soft()) {
        values[count++] = number(resource);
        values[count++] = soft;
        values[count++] = limit.hard();
      }
    }
    return Arrays.copyOf(values, count);
  }

  private long within(Limits.Resource resource, long wanted) {
    return Long.compareUnsigned(wanted, own(resource).hard()) > 0 ? own(resource).hard() : wanted;
  }

  private Limit own(Limits.Resource resource) {
    return requireNonNull(own.get(resource));
  }

  private static Limit get(Limits.Resource resource) {
    long[] limit = new long[2];
    Libc.must("getrlimit", Libc.getrlimit(number(resource), limit));
    return new Limit(limit[0], limit[1]);
  }

  private static int number(Limits.Resource resource) {
    return Libc.constant(
        switch (resource) {
          case CPU_TIME -> "RLIMIT_CPU";
          case FILE_SIZE -> "RLIMIT_FSIZE";
          case DATA -> "RLIMIT_DATA";
          case STACK -> "RLIMIT_STACK";
          case CORE -> "RLIMIT_CORE";
          case PROCESSES -> "RLIMIT_NPROC";
          case FILES -> "RLIMIT_NOFILE";
          case LOCKED_MEMORY -> "RLIMIT_MEMLOCK";
          case ADDRESS_SPACE -> "RLIMIT_AS";
        });
  }
}
