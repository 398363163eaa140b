package dev.convene.runtime.core.node;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the traceback with which a process's stderr ends. */
final class Tracebacks {
  /** The first lines of tracebacks, one pattern for each writer. */
  private static final List<Pattern> STARTS =
      List.of(
          Pattern.compile("Traceback \\(most recent call last\\):$"), // Python
          Pattern.compile("^Fatal Python error: "),
          Pattern.compile("^Exception in thread \""), // Java
          Pattern.compile("^Program received signal SIG"), // gfortran
          Pattern.compile("^At line \\d+ of file "),
          Pattern.compile("^Fortran runtime error: |^ERROR STOP"),
          Pattern.compile("^Error termination\\. Backtrace:"),
          Pattern.compile("^forrtl: (severe|error) "), // Intel Fortran
          Pattern.compile("^terminate called |^libc\\+\\+abi: terminating"), // C++
          Pattern.compile(": Assertion .* failed\\.$"), // glibc
          Pattern.compile("(ERROR|WARNING): \\w+Sanitizer: "),
          Pattern.compile("^\\S+:\\d+:\\d+: runtime error: "), // UndefinedBehaviorSanitizer
          Pattern.compile("^==\\d+== Process terminating with "), // Valgrind
          Pattern.compile("\\*\\*\\* Process received signal \\*\\*\\*$"), // Open MPI
          Pattern.compile("\\*\\*\\* An error occurred in "),
          Pattern.compile("^\\[\\S+ *:\\d+:\\d+\\] Caught signal "), // UCX
          Pattern.compile("^(Abort\\(\\d+\\) on node .*: )?Fatal error in "), // MPICH
          Pattern.compile("^thread '.*' .*panicked at "), // Rust
          Pattern.compile("^panic: |^fatal error: ")); // Go

  /** Python prints a cause first, and then one of these lines and the next traceback. */
  private static final Pattern CHAINED =
      Pattern.compile("another exception occurred:$|the following exception:$");

  /** Frames are indented or numbered, or have the prefix of Valgrind, Open MPI or PyTorch. */
  private static final Pattern FRAME =
      Pattern.compile("^(\\s|#\\d|==\\d+== |Caused by: |\\[\\S+:\\d+\\] |\\[rank\\d+\\]: )");

  /** With more lines after it that are no frames, a traceback is not what ended the process. */
  private static final int MAX_OTHER_LINES = 20;

  /** The most such lines between a traceback and that of the signal handler that follows it. */
  private static final int MAX_GAP = 3;

  private static final int FIRST_LINES = 25;
  private static final int LAST_LINES = 15;
  private static final int MAX_LINE = 400;

  private Tracebacks() {}

  /** The lines from the traceback's start, without the middle if they are many. It may be empty. */
  static List<String> last(List<String> all) {
    List<String> lines = all.stream().map(Tracebacks::shortened).toList();
    int start = lines.size();
    int allowed = MAX_OTHER_LINES;
    BitSet writers = new BitSet();
    for (int i = lines.size() - 1; i >= 0 && allowed >= 0; i--) {
      int writer = writerOf(lines.get(i));
      if (writer >= 0 && writers.get(writer)) {
        break;
      } else if (writer >= 0) {
        start = i;
        boolean chained = i > 0 && CHAINED.matcher(lines.get(i - 1)).find();
        writers.set(writer, !chained);
        allowed = chained ? MAX_OTHER_LINES : MAX_GAP;
      } else if (!FRAME.matcher(lines.get(i)).find()) {
        allowed--;
      }
    }
    return withoutMiddle(lines.subList(start, lines.size()));
  }

  private static int writerOf(String line) {
    for (int writer = 0; writer < STARTS.size(); writer++) {
      if (STARTS.get(writer).matcher(line).find()) {
        return writer;
      }
    }
    return -1;
  }

  private static String shortened(String line) {
    return line.codePointCount(0, line.length()) > MAX_LINE
        ? line.substring(0, line.offsetByCodePoints(0, MAX_LINE)) + "..."
        : line;
  }

  private static List<String> withoutMiddle(List<String> lines) {
    int leftOut = lines.size() - FIRST_LINES - LAST_LINES;
    if (leftOut <= 1) {
      return lines;
    }
    List<String> kept = new ArrayList<>(lines.subList(0, FIRST_LINES));
    kept.add("... " + leftOut + " lines are left out");
    kept.addAll(lines.subList(FIRST_LINES + leftOut, lines.size()));
    return kept;
  }
}
