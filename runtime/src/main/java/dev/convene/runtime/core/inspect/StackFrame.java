package dev.convene.runtime.core.inspect;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One frame of a stack.
 *
 * @param source its file and line; empty if that is not known
 * @param own whether it is the program's own code, and not a runtime's or the system's
 */
public record StackFrame(String function, String source, boolean own) {
  private static final Pattern MPI_CALL =
      Pattern.compile("(?i)p?(?:o?mpi|mpix)_([a-z][a-z0-9_]*?)(?:_f|_f08|_)*");
  private static final int MAX_CALLERS = 32;

  /**
   * Reduces a stack, given from the innermost frame out, to one call and the program's own callers.
   */
  public static Inspection.Place fold(List<StackFrame> frames) {
    int entry = -1;
    for (int i = 0; i < frames.size(); i++) {
      // A statically linked MPI looks like the program's own code, except for its function names.
      entry = frames.get(i).function.matches("P?MPIX?_[A-Z][a-z0-9_]*") ? i : entry;
    }
    int caller = entry + 1;
    while (caller < frames.size() && !frames.get(caller).own) {
      caller++;
    }
    int callee =
        caller == frames.size() && entry < 0 ? 0 : entry >= 0 ? entry : Math.max(0, caller - 1);
    List<String> callers =
        frames.stream()
            .skip(caller)
            .filter(StackFrame::own)
            .limit(MAX_CALLERS)
            .map(frame -> frame.source.isEmpty() ? frame.function : frame.source)
            .toList();
    return new Inspection.Place(frames.get(callee).plainName(), callers, "");
  }

  /** The name by which the program called this function, such as MPI_Recv for PMPI_Recv. */
  private String plainName() {
    Matcher call = MPI_CALL.matcher(function);
    return call.matches() && !own && !function.startsWith("ompi")
        ? "MPI_"
            + Character.toUpperCase(call.group(1).charAt(0))
            + call.group(1).substring(1).toLowerCase(Locale.ROOT)
        : function.replaceFirst("^P(?=MPI)|^_+(GI_+)?(libc_)?", "");
  }
}
