package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;

/**
 * This process's own signal handling. Only the command may use it: the embedded library must leave
 * signals to the program that embeds it.
 */
public final class Signals {
  private static final int DEFAULT = 0;
  private static final int IGNORE = 1;

  private Signals() {}

  /**
   * Calls {@code handler}, on a new thread, for each such signal. A signal that the parent had
   * ignored stays ignored.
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
   * Raises the signal with its default action, so that the parent sees it in the wait status. For a
   * stop signal, the call returns after SIGCONT.
   */
  public static void raiseDefault(Signal signal) {
    reset(signal);
    Libc.RAISE.call(signal.number());
  }

  /** Sends a signal to this process's group, as the terminal would have. */
  public static void killOwnGroup(Signal signal) {
    Libc.KILL.call(0, signal.number());
  }
}
