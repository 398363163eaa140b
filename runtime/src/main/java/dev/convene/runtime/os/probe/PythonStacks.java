package dev.convene.runtime.os.probe;

import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Python frames of a process's main thread, by py-spy. That reads the process's memory without
 * stopping it, and so also works where a native stack cannot be taken.
 */
record PythonStacks(long deadline) {
  private static final Pattern FRAME = Pattern.compile("    (.+?) \\((.*)\\)");

  /** The standard library, and the packages that are to Python what an MPI is to C. */
  private static final Pattern RUNTIME =
      Pattern.compile(
          "^<frozen |/lib(64)?/python[.\\d]+t?/(?!(site|dist)-packages/)|-packages/(mpi4py|torch)/");

  private static final Pattern INTERPRETER =
      Pattern.compile("(lib)?python[.\\d]*t?(\\.?so[.\\d]*)?");
  private static final Pattern EVALUATION = Pattern.compile("_?PyEval_Eval.*");

  /** A stack that changes while it is read makes py-spy fail. */
  private static final int TRIES = 3;

  /** Whether the process has loaded an interpreter, which it may never use. */
  static boolean hasInterpreter(int pid) {
    return ProcFiles.read(pid + "/maps")
        .lines()
        .map(line -> line.substring(line.lastIndexOf('/') + 1).replace(" (deleted)", ""))
        .anyMatch(INTERPRETER.asMatchPredicate());
  }

  /** Whether the thread with this native stack runs Python code. */
  static boolean evaluates(List<StackFrame> natives) {
    return natives.stream().anyMatch(PythonStacks::isEvaluation);
  }

  /** The frames, innermost first. An exception's message is meant for users. */
  List<StackFrame> of(int pid) throws IOException {
    // py-spy is often in the rank's virtual environment, which a pool or a remote Node lacks.
    File tool =
        CommandOutput.findAll("py-spy", ProcFiles.variable(pid, "PATH"))
            .findFirst()
            .or(() -> CommandOutput.find("py-spy"))
            .orElseThrow(
                () ->
                    new IOException(
                        "py-spy is not on PATH; install it, as by 'pip install py-spy'"));
    String[] command = {
      tool.getPath(), "dump", "--nonblocking", "--full-filenames", "--pid=" + pid
    };
    String error = "py-spy finds no frame of the main thread";
    for (int tries = 0; tries < TRIES; tries++) {
      List<String> lines = StackTool.run(deadline, command);
      List<StackFrame> frames = parse(lines, pid);
      if (!frames.isEmpty()) {
        return frames;
      } else if (!lines.isEmpty() && !lines.getFirst().startsWith("Process ")) {
        if (StackTool.wasRefused(lines.getFirst())) {
          throw new StackTool.RefusedException();
        }
        error = "py-spy said: " + lines.getFirst().replace(String.valueOf(pid), "PID");
      }
    }
    throw new IOException(error);
  }

  /** The main thread comes first. Before Python 3.11, py-spy may not know its Linux id. */
  static List<StackFrame> parse(List<String> lines, int pid) {
    // The command line comes before the version, and may hold any lines.
    List<String> threads =
        lines.reversed().stream()
            .takeWhile(line -> !line.startsWith("Python v"))
            .toList()
            .reversed();
    String main =
        threads.stream().anyMatch(line -> line.startsWith("Thread " + pid + " "))
            ? "Thread " + pid + " "
            : "Thread ";
    return threads.stream()
        .dropWhile(line -> !line.startsWith(main))
        .skip(1)
        .map(FRAME::matcher)
        .takeWhile(Matcher::matches)
        .limit(NativeStacks.MAX_FRAMES)
        .map(
            frame ->
                StackFrame.of(
                    frame.group(1), frame.group(2), "", !RUNTIME.matcher(frame.group(2)).find()))
        .toList();
  }

  /**
   * Puts the Python frames in place of the interpreter's. Native frames between two Python frames
   * are left out, since their place among those is not known.
   */
  static List<StackFrame> merge(List<StackFrame> natives, List<StackFrame> python) {
    List<StackFrame> frames = new ArrayList<>(insideEvaluation(natives));
    frames.addAll(python);
    frames.addAll(insideEvaluation(natives.reversed()).reversed());
    return frames;
  }

  /**
   * The frames before the first evaluation, without the interpreter's. Only those with a line count
   * as the program's: the others are of packages, which its Python lines describe better.
   */
  private static List<StackFrame> insideEvaluation(List<StackFrame> natives) {
    return natives.stream()
        .takeWhile(frame -> !isEvaluation(frame))
        .filter(frame -> !isInterpreter(frame))
        .map(
            frame ->
                frame.line() > 0
                    ? frame
                    : new StackFrame(frame.function(), "", 0, frame.module(), false))
        .toList();
  }

  private static boolean isEvaluation(StackFrame frame) {
    return EVALUATION.matcher(frame.function()).matches();
  }

  /** gdb does not name the module of every frame. */
  private static boolean isInterpreter(StackFrame frame) {
    return frame.module().isEmpty()
        ? frame.function().matches("_?Py.*|\\?\\?")
        : INTERPRETER.matcher(frame.module()).matches();
  }
}
