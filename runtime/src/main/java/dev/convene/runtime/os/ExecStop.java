package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;
import java.util.ArrayList;
import java.util.List;

/**
 * Holds a process at the first instruction of its program, before any constructor. A shell stops
 * itself and is traced through its {@code exec}; if it only stopped, a debugger would attach to the
 * shell.
 */
final class ExecStop {
  private static final int PTRACE_CONT = 7;
  private static final int PTRACE_DETACH = 17;
  private static final int PTRACE_SEIZE = 0x4206;
  private static final int PTRACE_O_TRACEEXEC = 0x10;
  private static final int EXEC_STOP = 4 << 8 | 5;
  private static final int P_PID = 1;

  /** WEXITED, WSTOPPED and WNOWAIT: an exit is left for the loop to reap. */
  private static final int PEEK = 4 | 2 | 0x1000000;

  private static final int CLD_TRAPPED = 4;

  private ExecStop() {}

  /**
   * The Bash command that stops itself and then execs the program. With {@code -p}, Bash runs no
   * start-up file.
   */
  static List<String> wrap(Executable program, List<String> words) {
    List<String> wrapped =
        new ArrayList<>(List.of("bash", "-p", "-c", "kill -STOP $$; exec -a \"$0\" \"$@\""));
    // Bash would run a script that has no #! line itself, with no exec to stop at.
    wrapped.addAll(
        program.isText() && !program.namesInterpreter()
            ? List.of("sh", "/bin/sh", program.path())
            : List.of(words.getFirst(), program.path()));
    wrapped.addAll(words.subList(1, words.size()));
    return wrapped;
  }

  /**
   * Takes that command on to its program, and leaves it stopped there. Returns 0 or a negated
   * errno.
   *
   * @param execs 1, or more if the command reaches its program through others
   */
  static int hold(int pid, int execs) {
    if (peek(pid) < 0) {
      return 0;
    }
    int seized = Libc.PTRACE.call(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXEC);
    if (seized < 0) {
      return seized;
    }
    Libc.KILL.call(pid, Signal.CONT.number());
    int left = execs;
    for (int stop = peek(pid); stop >= 0; stop = peek(pid)) {
      if (stop == EXEC_STOP && --left == 0) {
        Libc.KILL.call(pid, Signal.STOP.number());
        int detached = Libc.PTRACE.call(PTRACE_DETACH, pid, 0, 0);
        // Wait until the SIGSTOP has taken effect, before the rank is reported as held.
        peek(pid);
        return detached;
      }
      Libc.PTRACE.call(PTRACE_CONT, pid, 0, 0);
    }
    return 0;
  }

  /** Waits for the process to stop, and returns the stop's status, or -1 if it has ended. */
  private static int peek(int pid) {
    NativeMemory info = NativeMemory.scratch();
    Libc.WAITID.must(P_PID, pid, info.address(), PEEK);
    return info.getInt(ProcessGroups.SI_CODE) >= CLD_TRAPPED
        ? info.getInt(ProcessGroups.SI_STATUS)
        : -1;
  }
}
