package dev.convene.runtime.os.probe;

import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Takes a rank's stack in the way that suits its program, or says why there is none. */
final class RankStacks {
  private static final String VALGRIND =
      "the rank runs under valgrind; 'vgdb --pid=PID v.info scheduler' on its host prints its"
          + " stack, and 'convene ps JOB' gives its PID";

  /** A stack, innermost frame first, and its summary. It has no frame if there is a problem. */
  record Stack(List<StackFrame> frames, Inspection.Place place) {}

  /** What one tool has read, or why it has read nothing. */
  private record Frames(List<StackFrame> list, String problem) {}

  private interface Reader {
    List<StackFrame> of(int pid) throws IOException;
  }

  private final NativeStacks natives;
  private final JvmStacks jvms;
  private final PythonStacks pythons;

  /** {@code deadline} is a value of {@link System#nanoTime}. */
  RankStacks(long deadline, ObjIntConsumer<Signal> kill) {
    natives = new NativeStacks(deadline, kill);
    jvms = new JvmStacks(deadline, kill);
    pythons = new PythonStacks(deadline);
  }

  static boolean isJvm(int pid) {
    return ProcFiles.hasMapped(pid, "/libjvm.so");
  }

  /** {@code forked} says that a wrapper has started the program, and not Convene. */
  Stack of(int pid, boolean forked) {
    // A debugger would see only valgrind's own frames, and its translated code.
    if (ProcFiles.hasMapped(pid, "/vgpreload_core-")) {
      return stack(pid, new Frames(List.of(), VALGRIND), "");
    } else if (isJvm(pid)) {
      return stack(pid, read(jvms::of, pid, forked), "");
    }
    Frames python =
        natives.isSlow() && PythonStacks.hasInterpreter(pid)
            ? read(pythons::of, pid, forked)
            : null;
    Frames nativeFrames = read(natives::of, pid, forked);
    if (!(nativeFrames.list.isEmpty()
        ? PythonStacks.hasInterpreter(pid)
        : PythonStacks.evaluates(nativeFrames.list))) {
      return stack(pid, nativeFrames, "");
    }
    python = python == null ? read(pythons::of, pid, forked) : python;
    if (python.list.isEmpty()) {
      return stack(
          pid,
          nativeFrames,
          python.problem.equals(nativeFrames.problem) ? "" : "no Python lines: " + python.problem);
    }
    return stack(pid, new Frames(PythonStacks.merge(nativeFrames.list, python.list), ""), "");
  }

  private static Frames read(Reader reader, int pid, boolean forked) {
    try {
      return new Frames(reader.of(pid), "");
    } catch (IOException e) {
      return new Frames(List.of(), reason(e, forked));
    }
  }

  private static Stack stack(int pid, Frames frames, String advice) {
    return new Stack(
        frames.list,
        frames.list.isEmpty()
            ? new Inspection.Place(ProcFiles.state(pid), List.of(), frames.problem, advice)
            : StackFrame.fold(frames.list, advice));
  }

  private static String reason(IOException cause, boolean forked) {
    return cause.getMessage()
        + (cause instanceof StackTool.RefusedException
            ? remedy(ProcFiles.read("sys/kernel/yama/ptrace_scope").strip(), forked)
            : "");
  }

  /** At Yama's scope 1, a rank's process lets Convene's tools attach, but its children do not. */
  static String remedy(String scope, boolean forked) {
    return switch (scope) {
      case "1" ->
          forked
              ? " to a program that a wrapper has forked, since kernel.yama.ptrace_scope is 1; end the wrapper with 'exec PROGRAM'"
              : "; see kernel.yama.ptrace_scope";
      case "2", "3" -> ", since kernel.yama.ptrace_scope is " + scope;
      default -> "; the rank may have changed its user, or a container may forbid ptrace";
    };
  }
}
