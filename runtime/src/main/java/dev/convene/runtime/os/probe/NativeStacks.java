package dev.convene.runtime.os.probe;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.Signal;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The stack of a native process's main thread, by elfutils or else by gdb. Each stops it only for a
 * moment.
 */
final class NativeStacks {
  private static final Pattern ELFUTILS_FRAME =
      Pattern.compile("#\\d+\\s+0x(\\p{XDigit}+)\\s*(.*?)(?: - (.*))?");
  private static final Pattern GDB_FRAME =
      Pattern.compile("#\\d+\\s+(?:0x\\p{XDigit}+ in )?(.*?) \\(.*\\)(?: at (\\S+)| from (.*))?");
  private static final Pattern SOURCE = Pattern.compile("(?m)(.*?:[1-9]\\d*)(:\\d+)?$");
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
  private final Map<ModuleOffset, String> sources = new HashMap<>();
  private final boolean elfutils = isInstalled("eu-stack") && isInstalled("eu-addr2line");

  /** {@code deadline} is a value of {@link System#nanoTime}. */
  NativeStacks(long deadline, ObjIntConsumer<Signal> kill) {
    this.kill = kill;
    this.deadline = deadline;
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
      String said = String.join(" ", lines);
      throw new IOException(
          said.contains("not permitted") || said.contains("denied")
              ? "Linux does not let a debugger attach; see kernel.yama.ptrace_scope"
              : (elfutils ? "eu-stack" : "gdb")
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
          ? run("eu-stack", "-1", "-m", "-b", "-p", String.valueOf(pid))
          : run(
              "gdb",
              "-batch",
              "-nx",
              "-iex=set print frame-arguments none",
              "-iex=set width 0",
              "-iex=set auto-load off",
              "-ex=bt 256",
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
        String source =
            own
                ? source(
                    new ModuleOffset(module, next.substring(next.lastIndexOf('+'))), pid, address)
                : "";
        frames.add(
            new StackFrame(
                function.isEmpty()
                    ? lastName(module) + next.substring(next.lastIndexOf('+'))
                    : function,
                source,
                own));
      }
    }
    return frames;
  }

  /** Reading line tables is the slow part, so it is done once for all the ranks of a host. */
  private synchronized String source(ModuleOffset moduleOffset, int pid, long address) {
    return sources.computeIfAbsent(
        moduleOffset,
        _ -> {
          try {
            Matcher place =
                SOURCE.matcher(
                    String.join(
                        "\n",
                        run(
                            "eu-addr2line",
                            "-p",
                            String.valueOf(pid),
                            "0x" + Long.toHexString(address))));
            return place.lookingAt() ? lastName(place.group(1)) : "";
          } catch (IOException outOfTime) {
            return "";
          }
        });
  }

  /** gdb names a frame's library only where it has no line for it. */
  private static StackFrame gdb(Matcher frame) {
    String source = requireNonNullElse(frame.group(2), "");
    boolean system =
        source.matches("(\\.\\./|\\./|/usr/src/debug/)?.*(sysdeps|csu|nptl|posix|misc|libio)/.*")
            || RUNTIME.matcher(requireNonNullElse(frame.group(3), "")).matches();
    return new StackFrame(
        frame.group(1), lastName(source), !system && !frame.group(1).equals("_start"));
  }

  private List<String> run(String... command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectInput(new File("/dev/null"));
    // Neither tool may download debug information.
    builder.environment().remove("DEBUGINFOD_URLS");
    long left = deadline - System.nanoTime();
    if (left > 0) {
      Process process = builder.start();
      CompletableFuture<Boolean> inTime =
          process
              .onExit()
              .thenApply(ended -> true)
              .completeOnTimeout(false, left, TimeUnit.NANOSECONDS);
      // SIGTERM and not SIGKILL, so that the tool detaches and the rank continues.
      var _ = inTime.thenRun(process.toHandle()::destroy);
      try (InputStream output = process.getInputStream()) {
        List<String> lines = RawText.decode(output.readAllBytes()).lines().toList();
        if (inTime.join()) {
          return lines;
        }
      }
    }
    throw new IOException("there was not time for " + command[0]);
  }

  private static boolean isInstalled(String program) {
    return Stream.of(requireNonNullElse(System.getenv("PATH"), "/usr/bin").split(":", -1))
        .anyMatch(folder -> new File(folder, program).canExecute());
  }

  private static String lastName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
