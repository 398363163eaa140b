package dev.convene.runtime.os;

import dev.convene.runtime.os.probe.ProcStat;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The process groups that this Node has started and not yet released. {@link Spawner}'s threads add
 * them; all else happens on the event loop.
 */
final class ProcessGroups {
  static final int P_PID = Libc.constant("P_PID");
  static final int WEXITED = Libc.constant("WEXITED");
  static final int WSTOPPED = Libc.constant("WSTOPPED");
  static final int WNOHANG = Libc.constant("WNOHANG");
  static final int WNOWAIT = Libc.constant("WNOWAIT");

  private static final long SCAN_LIFE_NANOS = 10_000_000;

  // Guarded by this.
  private final Map<Integer, ChildProcess> byPid = new HashMap<>();
  private int starting;
  private boolean closed;

  private @Nullable Set<Integer> liveGroups;
  private long scannedAt;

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

  /** Drops the last scan of /proc, which may be older than a new process group. */
  void forgetScan() {
    liveGroups = null;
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
