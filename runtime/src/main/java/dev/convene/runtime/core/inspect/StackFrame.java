package dev.convene.runtime.core.inspect;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * One frame of a stack.
 *
 * @param file the name of its source file, with no directory; empty if that is not known
 * @param line 0 if that is not known
 * @param module the name of its executable or library; empty if it has none, or that is not known
 * @param own whether it is the program's own code, and not a runtime's or the system's
 */
public record StackFrame(String function, String file, int line, String module, boolean own) {
  /** Open MPI's MPI_Finalize jumps to this function, and so leaves no frame of its own. */
  private static final String OPEN_MPI_FINALIZE = "ompi_mpi_finalize";

  private static final Pattern MPI_ENTRY =
      Pattern.compile("P?MPIX?_[A-Z][a-z0-9_]*|" + OPEN_MPI_FINALIZE);
  private static final Pattern MPI_CALL =
      Pattern.compile("(?i)p?(?:o?mpi|mpix)_([a-z][a-z0-9_]*?)(?:_f|_f08|_)*");
  private static final Pattern SOURCE = Pattern.compile("(?:.*/)?(.+?):([1-9]\\d{0,8})(?::\\d+)?");
  private static final int MAX_CALLERS = 32;

  /** {@code source} is as tools print it: a path, a line and perhaps a column, or anything else. */
  public static StackFrame of(String function, String source, String module, boolean own) {
    Matcher place = SOURCE.matcher(source);
    String name = module.substring(module.lastIndexOf('/') + 1);
    return place.matches()
        ? new StackFrame(function, place.group(1), Integer.parseInt(place.group(2)), name, own)
        : new StackFrame(function, "", 0, name, own);
  }

  /** Such as {@code main.c:12}; empty if that is not known. */
  public String source() {
    return line == 0 ? "" : file + ":" + line;
  }

  /** Such as {@code main at main.c:12}. */
  public String named() {
    return line == 0 ? function : function + " at " + source();
  }

  /**
   * Reduces a stack, given from the innermost frame out, to one call and the program's own callers.
   *
   * @param advice how to get a better stack; or empty
   */
  public static Inspection.Place fold(List<StackFrame> frames, String advice) {
    int entry = -1;
    for (int i = 0; i < frames.size(); i++) {
      // A statically linked MPI looks like the program's own code, except for its function names.
      entry = MPI_ENTRY.matcher(frames.get(i).function).matches() ? i : entry;
    }
    int caller = entry + 1;
    while (caller < frames.size() && !frames.get(caller).own) {
      caller++;
    }
    int callee =
        entry >= 0 ? entry : caller < frames.size() ? Math.max(0, caller - 1) : innermost(frames);
    List<StackFrame> callers =
        frames.stream().skip(caller).filter(StackFrame::own).limit(MAX_CALLERS).toList();
    return new Inspection.Place(frames.get(callee).plainName(), callers, "", advice);
  }

  /** A Python function says more than the system call under it. */
  private static int innermost(List<StackFrame> frames) {
    return IntStream.range(0, frames.size())
        .filter(i -> frames.get(i).isPython())
        .findFirst()
        .orElse(0);
  }

  private boolean isPython() {
    return file.endsWith(".py");
  }

  /** The name by which the program called this function, such as MPI_Recv for PMPI_Recv. */
  String plainName() {
    if (function.equals(OPEN_MPI_FINALIZE)) {
      return Inspection.Place.FINALIZE;
    } else if (isPython()) {
      return function;
    }
    Matcher call = MPI_CALL.matcher(function);
    return call.matches() && !own && !function.startsWith("ompi")
        ? "MPI_"
            + Character.toUpperCase(call.group(1).charAt(0))
            + call.group(1).substring(1).toLowerCase(Locale.ROOT)
        : function.replaceFirst("^P(?=MPI)|^_+(GI_+)?(libc_)?", "");
  }
}
