package dev.convene.comm;

import static java.util.Objects.requireNonNullElse;

import dev.convene.ranklog.log.LogWriter;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/**
 * Finds the line of the program that made the current call, and gives the number of that site in a
 * traced rank's log.
 */
final class CallerLines implements IntUnaryOperator {
  /**
   * A walk of the stack takes microseconds, so only calls of at least this many nanoseconds get a
   * line.
   */
  static final long MIN_CALL = 200_000;

  private record Caller(String file, int line, String function) {}

  private final LogWriter log;

  CallerLines(LogWriter log) {
    this.log = log;
    // The first walk loads classes. Later, that would make this rank look late.
    var _ = caller();
  }

  @Override
  public int applyAsInt(int name) {
    Caller caller = caller().orElse(null);
    return caller == null ? name : log.site(name, caller.file(), caller.line(), caller.function());
  }

  private static Optional<Caller> caller() {
    return StackWalker.getInstance()
        .walk(frames -> frames.filter(CallerLines::isInProgram).findFirst())
        .map(
            frame ->
                new Caller(
                    requireNonNullElse(frame.getFileName(), frame.getClassName()),
                    Math.max(0, frame.getLineNumber()),
                    frame.getClassName() + "." + frame.getMethodName()));
  }

  private static boolean isInProgram(StackWalker.StackFrame frame) {
    String name = frame.getClassName();
    return !name.startsWith("dev.convene.comm.")
        && !name.startsWith("dev.convene.ranklog.")
        && !name.startsWith("mpi.")
        && !name.startsWith("java.");
  }
}
