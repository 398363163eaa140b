package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;

/**
 * This process's own signals. Only the command may use these: a library must leave them to its
 * host.
 */
public final class Signals {
  private static final int DEFAULT = 0;
  private static final int IGNORE = 1;

  private Signals() {}

  /**
   * Calls {@code handler}, on a thread of its own, for each such signal. One that is ignored stays
   * so.
   */
  public static void handle(Signal signal, Runnable handler) {
    sun.misc.Signal.handle(new sun.misc.Signal(signal.name()), received -> handler.run());
  }

  public static void ignore(Signal signal) {
    Libc.SIGNAL.pointer(signal.number(), IGNORE);
  }

  public static void reset(Signal signal) {
    Libc.SIGNAL.pointer(signal.number(), DEFAULT);
  }

  /**
   * Suffers the signal's default action, so that the parent sees what happened. A stop returns
   * later.
   */
  public static void suffer(Signal signal) {
    reset(signal);
    Libc.RAISE.call(signal.number());
  }

  /** Sends a signal to this process's group, as the terminal would have. */
  public static void tellGroup(Signal signal) {
    Libc.KILL.call(0, signal.number());
  }
}
