package dev.convene.runtime.os;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntSupplier;

/**
 * This process's limits: raised for Convene when a job needs more files, and set to the user's
 * around each spawn.
 */
final class ResourceLimits {
  /**
   * Three streams, a pidfd and two ends of a lifeline, or for most ranks a socket in place of
   * stdin.
   */
  private static final int PER_RANK = 6;

  /** The JVM's own, the loop's, and room for connections that have not said who they are. */
  private static final int BASE = 48;

  /**
   * The limits that could end this very process if it took them on, by their options of prlimit.
   */
  private static final Map<Limits.Resource, String> PRLIMIT_OPTIONS =
      Map.of(
          Limits.Resource.CPU_TIME,
          "--cpu=",
          Limits.Resource.FILE_SIZE,
          "--fsize=",
          Limits.Resource.DATA,
          "--data=",
          Limits.Resource.PROCESSES,
          "--nproc=",
          Limits.Resource.ADDRESS_SPACE,
          "--as=");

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
    int umask = Libc.UMASK.call(0777);
    Libc.UMASK.call(umask);
    return new Limits(soft, OptionalInt.of(umask));
  }

  void makeRoomFor(int ranks) throws JobException {
    Limit files = own(Limits.Resource.FILES);
    long needed = BASE + (long) PER_RANK * ranks;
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
      set(Limits.Resource.FILES, files.hard());
    }
  }

  /**
   * Makes a call with these limits in force, as far as the hard ones allow, for a child to inherit.
   */
  int with(Limits limits, IntSupplier call) {
    List<Limits.Resource> changed = new ArrayList<>();
    own.forEach(
        (resource, limit) -> {
          long wanted =
              limits
                  .soft()
                  .getOrDefault(
                      resource, resource == Limits.Resource.FILES ? usersFiles : limit.soft());
          if (wanted != limit.soft() && !PRLIMIT_OPTIONS.containsKey(resource)) {
            set(resource, within(resource, wanted));
            changed.add(resource);
          }
        });
    int umask = limits.umask().isPresent() ? Libc.UMASK.call(limits.umask().getAsInt()) : -1;
    try {
      return call.getAsInt();
    } finally {
      changed.forEach(resource -> set(resource, own(resource).soft()));
      if (umask >= 0) {
        Libc.UMASK.call(umask);
      }
    }
  }

  /**
   * The prlimit command that gives a program the limits that this process cannot take on. It is
   * empty unless a lasting pool's caller has other limits than the pool.
   */
  List<String> wrapper(Limits limits) {
    List<String> words = new ArrayList<>();
    PRLIMIT_OPTIONS.forEach(
        (resource, option) -> {
          long wanted =
              within(resource, limits.soft().getOrDefault(resource, own(resource).soft()));
          if (wanted != own(resource).soft()) {
            words.add(option + (wanted == -1 ? "unlimited" : wanted) + ":");
          }
        });
    if (!words.isEmpty()) {
      words.addFirst("prlimit");
      words.add("--");
    }
    return words;
  }

  private long within(Limits.Resource resource, long wanted) {
    return Long.compareUnsigned(wanted, own(resource).hard()) > 0 ? own(resource).hard() : wanted;
  }

  private Limit own(Limits.Resource resource) {
    return requireNonNull(own.get(resource));
  }

  private void set(Limits.Resource resource, long soft) {
    Libc.SETRLIMIT.must(
        number(resource),
        NativeMemory.scratch().putLong(0, soft).putLong(8, own(resource).hard()).address());
  }

  private static Limit get(Limits.Resource resource) {
    NativeMemory limit = NativeMemory.scratch();
    Libc.GETRLIMIT.must(number(resource), limit.address());
    return new Limit(limit.getLong(0), limit.getLong(8));
  }

  private static int number(Limits.Resource resource) {
    return switch (resource) {
      case CPU_TIME -> 0;
      case FILE_SIZE -> 1;
      case DATA -> 2;
      case STACK -> 3;
      case CORE -> 4;
      case PROCESSES -> 6;
      case FILES -> 7;
      case LOCKED_MEMORY -> 8;
      case ADDRESS_SPACE -> 9;
    };
  }
}
