package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ends the rank that Convene was starting when it was killed.
 *
 * <p>A lifeline can be tied only to a process that exists, so each rank runs for a moment without
 * one, and a large launch is mostly such moments. While ranks start, a shell therefore waits on a
 * pipe from Convene. If that closes, it kills the processes that have this Node's CONVENE_MARK and
 * are still in its session.
 */
final class SpawnGuard {
  private static final String PREFIX = "CONVENE_MARK=";
  private static final Duration LIFETIME = Duration.ofSeconds(1);

  /** It looks more than once, since a process shows no variables in the midst of an exec. */
  private static final String SCRIPT =
      """
      read -r nothing
      for pause in 0 0.1 0.4; do
        sleep $pause
        grep -lE "[)] [^Z] [0-9]+ [0-9]+ $2 " /proc/[0-9]*/stat | sed s/stat/environ/ |
          xargs grep -lxzF "$1" | cut -d/ -f3 |
          while read -r pid; do kill -s KILL -- -$pid $pid; done
      done
      """;

  private record Shell(int pid, int pipe) {}

  private final EventLoop loop;
  private final NativeMemory attributes;
  private final NativeMemory actions = new NativeMemory(256);
  private final String mark = PREFIX + Long.toHexString(Linux.random());
  private @Nullable Shell shell;

  /** The attributes must give the shell a group of its own, for Convene's may be killed whole. */
  SpawnGuard(EventLoop loop, NativeMemory attributes) {
    this.loop = loop;
    this.attributes = attributes;
  }

  /** These variables as assignments, with this Node's mark in place of any other's. */
  List<String> marked(Map<String, String> variables) {
    List<String> assignments = CStrings.assignments(variables);
    assignments.removeIf(assignment -> assignment.startsWith(PREFIX));
    assignments.add(mark);
    return assignments;
  }

  /** Covers what is spawned in this turn of the loop. A job runs even if no shell can. */
  void start() {
    if (shell != null) {
      return;
    }
    Descriptors.Ends pipe;
    try {
      pipe = Descriptors.pipe();
    } catch (SystemException e) {
      // The rank's own pipes will meet the same shortage, and report it.
      return;
    }
    int pid = spawn(pipe.read());
    Descriptors.close(pipe.read());
    if (pid < 0) {
      Descriptors.close(pipe.write());
      return;
    }
    shell = new Shell(pid, pipe.write());
    loop.after(LIFETIME, this::stop);
  }

  /**
   * Adds the actions that close all but a rank's three streams. It holds the shell's pipe until its
   * exec, which on a slow disk may come long after Convene's death, and only then has CONVENE_MARK.
   */
  void addClosing(long list) {
    int first = 3;
    if (shell != null) {
      // A descriptor that is duplicated would stay open past the exec.
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDOPEN.must(
          list,
          first++,
          NativeMemory.path("/proc/self/fd/" + shell.pipe()),
          Descriptors.O_WRONLY | Descriptors.O_CLOEXEC,
          0);
    }
    Libc.POSIX_SPAWN_FILE_ACTIONS_ADDCLOSEFROM_NP.must(list, first);
  }

  void stop() {
    if (shell != null) {
      Libc.KILL.call(shell.pid(), Signal.KILL.number());
      Libc.WAIT4.call(shell.pid());
      Descriptors.close(shell.pipe());
      shell = null;
    }
  }

  /** Returns a pid, or a negated errno. */
  private int spawn(int input) {
    String session = Integer.toString(Libc.GETSID.must(0));
    CStrings arguments = new CStrings(List.of("sh", "-c", SCRIPT, "backstop", mark, session));
    long list = actions.address();
    Libc.POSIX_SPAWN_FILE_ACTIONS_INIT.must(list);
    Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(list, input, 0);
    // Whoever reads Convene's output must not be kept waiting by the shell.
    Libc.POSIX_SPAWN_FILE_ACTIONS_ADDOPEN.must(
        list, 1, NativeMemory.path("/dev/null"), Descriptors.O_WRONLY, 0);
    Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.must(list, 1, 2);
    Libc.POSIX_SPAWN_FILE_ACTIONS_ADDCLOSEFROM_NP.must(list, 3);
    NativeMemory pid = NativeMemory.scratch();
    long noVariables = 0;
    try {
      int errno =
          Libc.POSIX_SPAWN.call(
              pid.address(),
              NativeMemory.path("/bin/sh"),
              list,
              attributes.address(),
              arguments.address(),
              noVariables);
      return errno == 0 ? pid.getInt(0) : -errno;
    } finally {
      Libc.POSIX_SPAWN_FILE_ACTIONS_DESTROY.must(list);
      Reference.reachabilityFence(arguments);
    }
  }
}
