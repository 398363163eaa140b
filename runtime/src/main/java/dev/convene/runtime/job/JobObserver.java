package dev.convene.runtime.job;

/** Hears what a job does. It is called on the pool's thread, which it must never block. */
public interface JobObserver {
  /**
   * Takes output. Until {@code consumed} is run, on any thread, these bytes count against a small
   * window, and a full window makes the ranks wait.
   */
  default void output(Output output, Runnable consumed) {
    consumed.run();
  }

  /** Called once for each rank that was started. */
  default void exited(int rank, Exit exit) {}

  /** Something that the user should know, though the job goes on. */
  default void notice(String text) {}

  /** Something for a user who asks what Convene does. */
  default void detail(String text) {}
}
