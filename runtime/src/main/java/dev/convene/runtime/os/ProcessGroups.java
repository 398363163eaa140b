package dev.convene.runtime.os;

import dev.convene.runtime.os.probe.ProcStat;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The process groups that this Node has started and not yet released. */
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

  /**
   * Whether a process group has a member that is not a zombie. In a container whose init reaps
   * nothing, zombies stay for ever.
   */
  boolean hasLiveMember(int group) {
    if (liveGroups == null || System.nanoTime() - scannedAt > SCAN_LIFE_NANOS) {
      liveGroups = scan();
      scannedAt = System.nanoTime();
    }
    return liveGroups.contains(group);
  }

  private static Set<Integer> scan() {
    Set<Integer> groups = new HashSet<>();
    for (String name : Directories.list("/proc")) {
      if (Character.isDigit(name.charAt(0))) {
        ProcStat.of(Integer.parseInt(name))
            .filter(stat -> !stat.isZombie())
            .ifPresent(stat -> groups.add(stat.group()));
      }
    }
    return groups;
  }
}
