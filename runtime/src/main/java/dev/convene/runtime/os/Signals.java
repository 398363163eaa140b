package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;

/**
 * This process's own signal handling. Only the command may use it: the embedded library must leave
 * signals to the program that embeds it.
 */
public final class Signals {
  private Signals() {}

  /**
   * Calls {@code handler}, on a new thread, for each such signal. A signal that the parent had
   * ignored stays ignored.
   */
  public static void handle(Signal signal, Runnable handler) {
    sun.misc.Signal.handle(
        new sun.misc.Signal(signal.name()), received -> Threads.PROCESS.adopt(handler));
  }

  public static void ignore(Signal signal) {
    Libc.signal(signal.number(), true);
  }

  public static void reset(Signal signal) {
    Libc.signal(signal.number(), false);
  }

  /**
   * Raises the signal with its default action, so that the parent sees it in the wait status. For a
   * stop signal, the call returns after SIGCONT.
   */
  public static void raiseDefault(Signal signal) {
    reset(signal);
    Libc.raise(signal.number());
  }

  /** Sends a signal to this process's group, as the terminal would have. */
  public static void killOwnGroup(Signal signal) {
    Libc.kill(0, signal.number());
  }
}
