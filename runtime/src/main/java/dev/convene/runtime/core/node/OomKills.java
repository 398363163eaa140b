package dev.convene.runtime.core.node;

import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Sizes;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The kernel's count of out-of-memory kills in the Node's memory cgroup, which its ranks inherit.
 * Each method reads files, so only workers call them.
 */
final class OomKills {
  private static final String COUNTER = "oom_kill ";

  /** Version 1 gives a number near the largest long where there is no limit. */
  private static final int MAX_LIMIT_DIGITS = 18;

  private final Storage storage;
  private boolean searched;
  private @Nullable Cgroup found;

  /** {@code mount} is the directory of the topmost cgroup that can be seen. */
  private record Cgroup(String mount, String directory, String eventsFile, String limitFile) {}

  OomKills(Storage storage) {
    this.storage = storage;
  }

  /** The kills so far, or -1 if the kernel does not count them here. */
  long count() {
    Cgroup cgroup = cgroup();
    return cgroup == null ? -1 : count(cgroup);
  }

  /** The lowest memory limit of the cgroup and of those above it, as text. */
  Optional<String> limit() {
    long lowest = Long.MAX_VALUE;
    Cgroup cgroup = cgroup();
    if (cgroup != null) {
      for (String at = cgroup.directory; at.startsWith(cgroup.mount); at = parent(at)) {
        String limit = storage.read(at + cgroup.limitFile).orElse("").strip();
        if (limit.matches("\\d{1," + MAX_LIMIT_DIGITS + "}")) {
          lowest = Math.min(lowest, Long.parseLong(limit));
        }
      }
    }
    return lowest == Long.MAX_VALUE ? Optional.empty() : Optional.of(Sizes.format(lowest));
  }

  private long count(Cgroup cgroup) {
    for (String line : lines(cgroup.directory + cgroup.eventsFile)) {
      if (line.startsWith(COUNTER)) {
        return Ranges.number(line.substring(COUNTER.length()));
      }
    }
    return -1;
  }

  private synchronized @Nullable Cgroup cgroup() {
    if (!searched) {
      found = find();
      searched = true;
    }
    return found;
  }

  private @Nullable Cgroup find() {
    String path = "";
    boolean version1 = false;
    for (String line : lines("/proc/self/cgroup")) {
      String[] fields = line.split(":", 3);
      if (fields.length == 3 && !version1 && (fields[1].isEmpty() || hasMemory(fields[1]))) {
        version1 = !fields[1].isEmpty();
        path = fields[2];
      }
    }
    for (String line : path.isEmpty() ? new String[0] : lines("/proc/self/mountinfo")) {
      String[] fields = line.split(" ", -1);
      if (line.contains(version1 ? " - cgroup " : " - cgroup2 ")
          && fields.length > 4
          && fields[4].startsWith("/")) {
        // In a container, only a part of the hierarchy may be mounted.
        String root = withoutLastSlash(fields[3]);
        if ((!version1 || hasMemory(fields[fields.length - 1]))
            && (path + "/").startsWith(root + "/")) {
          String directory = fields[4] + withoutLastSlash(path.substring(root.length()));
          Cgroup counting = nearestThatCounts(fields[4], directory, version1);
          if (counting != null) {
            return counting;
          }
        }
      }
    }
    return null;
  }

  /** In version 2, a cgroup without the memory controller is counted in its parent. */
  private @Nullable Cgroup nearestThatCounts(String mount, String directory, boolean version1) {
    for (String at = directory; at.startsWith(mount); at = parent(at)) {
      Cgroup cgroup =
          version1
              ? new Cgroup(mount, at, "/memory.oom_control", "/memory.limit_in_bytes")
              : new Cgroup(mount, at, "/memory.events", "/memory.max");
      if (count(cgroup) >= 0) {
        return cgroup;
      }
    }
    return null;
  }

  private String[] lines(String path) {
    return storage.read(path).orElse("").split("\n", -1);
  }

  private static boolean hasMemory(String controllers) {
    return List.of(controllers.split(",", -1)).contains("memory");
  }

  private static String withoutLastSlash(String path) {
    return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  private static String parent(String directory) {
    return directory.substring(0, directory.lastIndexOf('/'));
  }
}
