package dev.convene.runtime.os.probe;

import static java.util.Objects.requireNonNullElse;

import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The stack of a native process's main thread, by elfutils or else by gdb. Each stops it only for a
 * moment.
 */
final class NativeStacks {
  /** The default limit of eu-stack. */
  static final int MAX_FRAMES = 256;

  private static final Pattern ELFUTILS_FRAME =
      Pattern.compile("#\\d+\\s+0x(\\p{XDigit}+)\\s*(.*?)(?: - (.*))?");
  private static final Pattern GDB_FRAME =
      Pattern.compile("#\\d+\\s+(?:0x\\p{XDigit}+ in )?(.*?) \\(.*\\)(?: at (\\S+)| from (.*))?");

  private static final Pattern RUNTIME =
      Pattern.compile(
          ".*(/ld-|vdso|/mca_|/lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s|gfortran|gomp|omp|iomp5|event[-_\\w]*|mpi\\w*|pmi\\w*|open-\\w+|uc[mpst]\\w*|fabric|\\w+-fi|hwloc|convene-trace)[-.]"
              + "|/(lib)?python[.\\d]*(so[.\\d]*)?$|/mpi4py/|/lib-dynload/).*");

  /**
   * System calls that fail with EINTR after a stop. MPI libraries retry them; other code may not.
   */
  private static final Pattern INTERRUPTIBLE_CALL =
      Pattern.compile("ep_poll|epoll|sigtimedwait|semtimedop");

  /** How often to check a process in state D. A read from a healthy disk ends sooner. */
  private static final int AWAKE_TRIES = 50;

  private static final long AWAKE_PAUSE_NANOS = 10_000_000;

  /** A frame's offset in its executable or library, which is the same in every process. */
  private record ModuleOffset(String module, String offset) {}

  private final long deadline;
  private final ObjIntConsumer<Signal> kill;
  private final Map<ModuleOffset, List<StackFrame>> sources = new HashMap<>();
  private final boolean elfutils = isInstalled("eu-stack") && isInstalled("eu-addr2line");

  /** {@code deadline} is a value of {@link System#nanoTime}. */
  NativeStacks(long deadline, ObjIntConsumer<Signal> kill) {
    this.kill = kill;
    this.deadline = deadline;
  }

  /** gdb may use up all the time that there is. */
  boolean isSlow() {
    return !elfutils;
  }

  /** The frames, innermost first. An exception's message is meant for users. */
  List<StackFrame> of(int pid) throws IOException {
    if (!elfutils && !isInstalled("gdb")) {
      throw new IOException("neither elfutils' eu-stack nor gdb is installed");
    } else if (!ProcFiles.field(ProcFiles.read(pid + "/status"), "TracerPid").equals("0")) {
      throw new IOException("a debugger is attached, or the rank has just ended");
    } else if (INTERRUPTIBLE_CALL.matcher(ProcFiles.read(pid + "/wchan")).find()
        && !ProcFiles.hasMapped(pid, "/libmpi")) {
      throw new IOException("the rank is in a system call that would fail if it were stopped");
    } else if (!leavesStateD(pid)) {
      throw new IOException(
          "the rank waits in the kernel, as for a file system, and cannot be stopped there");
    }
    List<String> lines = trace(pid);
    List<StackFrame> frames =
        elfutils
            ? elfutils(pid, lines)
            : lines.stream()
                .map(GDB_FRAME::matcher)
                .filter(Matcher::matches)
                .map(NativeStacks::gdb)
                .toList();
    if (frames.isEmpty()) {
      if (StackTool.wasRefused(String.join(" ", lines))) {
        throw new StackTool.RefusedException();
      }
      throw new IOException(
          (elfutils ? "eu-stack" : "gdb")
              + " said: "
              + (lines.isEmpty()
                  ? "nothing"
                  : lines.getLast().replace(String.valueOf(pid), "PID")));
    }
    return frames;
  }

  /**
   * Whether the process leaves state D soon. In that state it would act on the debugger's stop long
   * after the debugger has gone.
   */
  private static boolean leavesStateD(int pid) {
    for (int tries = 0; tries < AWAKE_TRIES; tries++) {
      if (ProcStat.of(pid).filter(ProcStat::isUninterruptible).isEmpty()) {
        return true;
      }
      LockSupport.parkNanos(AWAKE_PAUSE_NANOS);
    }
    return false;
  }

  private List<String> trace(int pid) throws IOException {
    boolean stopped = ProcStat.of(pid).filter(ProcStat::isStopped).isPresent();
    try {
      return elfutils
          ? StackTool.run(deadline, "eu-stack", "-1", "-m", "-b", "-p", String.valueOf(pid))
          : StackTool.run(
              deadline,
              "gdb",
              "-batch",
              "-nx",
              "-iex=set print frame-arguments none",
              "-iex=set width 0",
              "-iex=set auto-load off",
              "-ex=bt " + MAX_FRAMES,
              "-p",
              String.valueOf(pid));
    } catch (IOException cutShort) {
      if (!stopped) {
        // The debugger's SIGSTOP may still be pending.
        kill.accept(Signal.CONT, pid);
      }
      throw cutShort;
    }
  }

  private List<StackFrame> elfutils(int pid, List<String> lines) {
    List<StackFrame> frames = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      Matcher frame = ELFUTILS_FRAME.matcher(lines.get(i));
      if (frame.matches()) {
        String module = requireNonNullElse(frame.group(3), "");
        String function = frame.group(2).replaceFirst("^- .*|@.*", "");
        module = frame.group(2).startsWith("- ") ? frame.group(2).substring(2) : module;
        boolean own =
            !module.isEmpty() && !RUNTIME.matcher(module).matches() && !function.equals("_start");
        String next =
            i + 1 < lines.size() && lines.get(i + 1).contains("]@")
                ? lines.get(i + 1)
                : "+" + frame.group(1);
        // Every frame but the first holds a return address, which may belong to the next source
        // line.
        long address = Long.parseUnsignedLong(frame.group(1), 16) - (frames.isEmpty() ? 0 : 1);
        String offset = next.substring(next.lastIndexOf('+'));
        var bare =
            StackFrame.of(
                function.isEmpty() ? lastName(module) + offset : function, "", module, own);
        frames.addAll(
            own ? withLines(bare, new ModuleOffset(module, offset), pid, address) : List.of(bare));
      }
    }
    return frames;
  }

  /**
   * The frame with its line, after a frame for each function that was inlined there. Reading line
   * tables is the slow part, so it is done once for all the ranks of a host.
   */
  private synchronized List<StackFrame> withLines(
      StackFrame bare, ModuleOffset moduleOffset, int pid, long address) {
    return sources.computeIfAbsent(
        moduleOffset,
        _ -> {
          try {
            List<StackFrame> frames =
                Addr2line.inProcess(pid, address, bare.module(), deadline).stream()
                    .filter(frame -> frame.line() > 0)
                    .map(
                        frame ->
                            frame.function().isEmpty()
                                ? StackFrame.of(
                                    bare.function(), frame.source(), bare.module(), true)
                                : frame)
                    .toList();
            return frames.isEmpty() ? List.of(bare) : frames;
          } catch (IOException outOfTime) {
            return List.of(bare);
          }
        });
  }

  /** gdb names a frame's library only where it has no line for it. */
  private static StackFrame gdb(Matcher frame) {
    String source = requireNonNullElse(frame.group(2), "");
    boolean system =
        source.matches("(\\.\\./|\\./|/usr/src/debug/)?.*(sysdeps|csu|nptl|posix|misc|libio)/.*")
            || RUNTIME.matcher(requireNonNullElse(frame.group(3), "")).matches();
    return StackFrame.of(
        frame.group(1),
        source,
        requireNonNullElse(frame.group(3), ""),
        !system && !frame.group(1).equals("_start"));
  }

  private static boolean isInstalled(String program) {
    return CommandOutput.find(program).isPresent();
  }

  private static String lastName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
