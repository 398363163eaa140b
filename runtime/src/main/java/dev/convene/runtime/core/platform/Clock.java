package dev.convene.runtime.core.platform;

import java.time.Duration;

/** Runs work later, on the core's thread. */
public interface Clock {
  /** Work that has not run yet. */
  interface Timer {
    Timer NONE = () -> {};

    /** Keeps it from running. It is harmless to call this late, or twice. */
    void cancel();
  }

  /** Runs work after a delay. Even with none, messages and events that are ready go first. */
  Timer after(Duration delay, Runnable work);

  /** Runs work next, in the order asked. This alone may be called from any thread. */
  void soon(Runnable work);

  /** The time of day, in microseconds since 1970. */
  long micros();
}
