package dev.convene.runtime.plan.hardware;

import java.util.ArrayList;
import java.util.List;

/**
 * The directory of a cgroup that may count and limit a process's memory.
 *
 * @param unified whether it is of version 2
 */
public record MemoryCgroup(String directory, boolean unified) {
  /**
   * A process's cgroup and all above it that can be seen, from the inside out. The arguments are
   * the texts of {@code /proc/PID/cgroup} and {@code /proc/PID/mountinfo}.
   */
  public static List<MemoryCgroup> of(String cgroups, String mountinfo) {
    List<MemoryCgroup> found = new ArrayList<>();
    String[] mounts = mountinfo.split("\n", -1);
    for (String line : cgroups.split("\n", -1)) {
      String[] group = line.split(":", 3);
      if (group.length == 3 && (group[1].isEmpty() || hasMemory(group[1]))) {
        for (String mount : mounts) {
          addUnder(mount, group[2], group[1].isEmpty(), found);
        }
      }
    }
    return found;
  }

  public String limitFile() {
    return directory + (unified ? "/memory.max" : "/memory.limit_in_bytes");
  }

  /** The file that has the count of out-of-memory kills. */
  public String eventsFile() {
    return directory + (unified ? "/memory.events" : "/memory.oom_control");
  }

  private static void addUnder(
      String mount, String path, boolean unified, List<MemoryCgroup> found) {
    if (!mount.contains(unified ? " - cgroup2 " : " - cgroup ")) {
      return;
    }
    // The fourth field is the cgroup that is mounted, the fifth where, and the last the options.
    String[] fields = mount.split(" ", -1);
    if (fields.length < 5 || !(unified || hasMemory(fields[fields.length - 1]))) {
      return;
    }
    // In a container, only a part of the hierarchy may be mounted.
    String top = withSlash(fields[3]);
    if (withSlash(path).startsWith(top)) {
      String below = withSlash(path).substring(top.length() - 1);
      for (int end = below.length() - 1; end >= 0; end = below.lastIndexOf('/', end - 1)) {
        found.add(new MemoryCgroup(fields[4] + below.substring(0, end), unified));
      }
    }
  }

  private static String withSlash(String path) {
    return path.endsWith("/") ? path : path + "/";
  }

  private static boolean hasMemory(String controllers) {
    return List.of(controllers.split(",", -1)).contains("memory");
  }
}
