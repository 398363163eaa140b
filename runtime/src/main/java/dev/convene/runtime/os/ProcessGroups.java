package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.os.probe.ProcFiles;
import dev.convene.runtime.os.probe.ProcStat;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The process groups that this Node has started and not yet released. Worker threads add them; all
 * else happens on the event loop.
 */
final class ProcessGroups {
  static final int P_PID = Libc.constant("P_PID");
  static final int WEXITED = Libc.constant("WEXITED");
  static final int WSTOPPED = Libc.constant("WSTOPPED");
  static final int WNOHANG = Libc.constant("WNOHANG");
  static final int WNOWAIT = Libc.constant("WNOWAIT");

  private final Workers workers;

  // Guarded by this.
  private final Map<Integer, ChildProcess> byPid = new HashMap<>();
  private int starting;
  private boolean closed;

  /** The groups for the next scan of /proc. */
  private final Set<ChildProcess> doubtful = new HashSet<>();

  private boolean scanning;

  ProcessGroups(Workers workers) {
    this.workers = workers;
  }

  /** A start has been queued. It ends with {@link #add} or {@link #startFailed}. */
  synchronized void startQueued() {
    starting++;
  }

  synchronized void startFailed() {
    starting--;
  }

  /** Takes a new child, or kills it if this has been closed. */
  synchronized void add(ChildProcess child) {
    starting--;
    byPid.put(child.pid(), child);
    if (closed) {
      child.release();
    }
  }

  synchronized void remove(ChildProcess child) {
    byPid.remove(child.pid(), child);
  }

  synchronized Optional<ChildProcess> find(int pid) {
    return Optional.ofNullable(byPid.get(pid));
  }

  /** Whether there may be a child that {@link #find} does not know yet. */
  synchronized boolean isStarting() {
    return starting > 0;
  }

  synchronized int count() {
    return byPid.size() + starting;
  }

  /** Kills all process groups, and any that is still being started. */
  synchronized void close() {
    closed = true;
    List.copyOf(byPid.values()).forEach(ChildProcess::release);
  }

  /** Has a worker find out whether a group has only zombies, and tells its child if so. */
  void checkForZombies(ChildProcess child) {
    doubtful.add(child);
    if (!scanning) {
      scanning = true;
      List<ChildProcess> asked = List.copyOf(doubtful);
      doubtful.clear();
      Consumer<Map<Integer, Integer>> scanned =
          live -> {
            scanning = false;
            asked.stream()
                .filter(each -> !live.containsKey(each.pid()))
                .forEach(ChildProcess::onlyZombiesAreLeft);
          };
      workers.run(ProcessGroups::scan, scanned, _ -> {});
    }
  }

  /** By group, a process that is left in it and its state. It reads /proc, and may block. */
  static Map<Integer, String> describe(List<Integer> groups) {
    Map<Integer, String> states = new HashMap<>();
    // The leaders come first, because a scan can hang on any process of this host.
    groups.forEach(
        group -> ProcFiles.liveState(group).ifPresent(state -> states.put(group, state)));
    Map<Integer, Integer> live = states.size() < groups.size() ? scan() : Map.of();
    for (int group : groups) {
      if (live.containsKey(group)) {
        ProcFiles.liveState(live.get(group)).ifPresent(state -> states.putIfAbsent(group, state));
      }
    }
    return states;
  }

  /** By group, one member that is not a zombie. */
  private static Map<Integer, Integer> scan() {
    Map<Integer, Integer> members = new HashMap<>();
    for (int pid : ProcFiles.pids()) {
      ProcStat.of(pid)
          .filter(stat -> !stat.isZombie())
          .ifPresent(stat -> members.put(stat.group(), pid));
    }
    return members;
  }
}
