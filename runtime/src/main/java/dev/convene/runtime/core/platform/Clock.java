package dev.convene.runtime.core.platform;

import java.time.Duration;

/** Schedules work on the event loop's thread. */
public interface Clock {
  /** Work that has not run yet. */
  interface Timer {
    Timer NONE = () -> {};

    /** Cancels the work. It is harmless to call this after the work has run, or twice. */
    void cancel();
  }

  /** Runs work after a delay. Even with none, messages and events that are ready go first. */
  Timer after(Duration delay, Runnable work);

  /** Queues work, to run in the order queued. This is the only method that any thread may call. */
  void soon(Runnable work);

  /** The time of day, in microseconds since 1970. */
  long micros();

  /** The longest time that the loop has yet spent on one turn, in microseconds. */
  long longestTurn();
}
