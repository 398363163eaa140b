package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The process groups that a Node holds. */
final class ProcessGroups {
  static final int WNOHANG = 1;

  // Offsets in siginfo_t.
  static final int SI_CODE = 8;
  static final int SI_PID = 16;
  static final int SI_STATUS = 24;

  private static final long SCAN_LIFE_NANOS = 10_000_000;

  private final Map<Integer, ChildProcess> byPid = new HashMap<>();
  private @Nullable Set<Integer> liveGroups;
  private long scannedAt;

  void add(ChildProcess child) {
    byPid.put(child.pid(), child);
    liveGroups = null;
  }

  void remove(ChildProcess child) {
    byPid.remove(child.pid(), child);
  }

  Optional<ChildProcess> find(int pid) {
    return Optional.ofNullable(byPid.get(pid));
  }

  int count() {
    return byPid.size();
  }

  void killAll() {
    List.copyOf(byPid.values()).forEach(ChildProcess::release);
  }

  /** Zombies do not count: in a container whose first process reaps nothing, they stay for ever. */
  boolean hasLiveMember(int group) {
    if (liveGroups == null || System.nanoTime() - scannedAt > SCAN_LIFE_NANOS) {
      liveGroups = scan();
      scannedAt = System.nanoTime();
    }
    return liveGroups.contains(group);
  }

  private static Set<Integer> scan() {
    Set<Integer> groups = new HashSet<>();
    for (String name : Folders.list("/proc")) {
      if (Character.isDigit(name.charAt(0))) {
        String stat =
            RawText.decode(Descriptors.readFile("/proc/" + name + "/stat", 0).orElse(new byte[0]));
        // After the name, which may hold anything: state, parent, group.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", 4);
        if (fields.length == 4 && !fields[0].equals("Z")) {
          groups.add(Integer.valueOf(fields[2]));
        }
      }
    }
    return groups;
  }
}
