package dev.convene.runtime.job;

import java.util.function.Consumer;

/** Receives a job's events. It is called on the pool's thread, which it must never block. */
public interface JobObserver {
  /** Where the job's input goes. */
  interface Intake {
    /**
     * Offers the next bytes, from any thread; an empty array is end of file. {@code taken} is told
     * whether a rank wants more, and until then nothing else may be offered.
     */
    void offer(byte[] bytes, Consumer<Boolean> taken);
  }

  /** Called first, with the job's number in its pool, unless the pool refuses it. */
  default void accepted(int job) {}

  /** Called once for each attempt, before any of its ranks starts. */
  default void placed(Placement placement) {}

  /** The observer for a job that this job spawns, directly or through another spawned job. */
  default JobObserver spawned(int job) {
    return this;
  }

  /**
   * Called before {@link #placed}, if a spawn asks that each line of its job's output name its
   * rank, or have its time.
   */
  default void tagLines(boolean withRank, boolean withTime) {}

  /** Called once for each attempt, if ranks are to read input that they cannot inherit. */
  default void input(Intake intake) {
    intake.offer(new byte[0], wantsMore -> {});
  }

  /**
   * Takes output. Until {@code consumed} is run, on any thread, these bytes count against a small
   * window, and a full window makes the ranks wait.
   */
  default void output(Output output, Runnable consumed) {
    consumed.run();
  }

  /** Called once for each rank that was started. */
  default void exited(int rank, Exit exit) {}

  /**
   * An attempt has failed, no process of it is left, and the job is to be restarted. That happens
   * once {@code proceed} is run, on any thread, unless the job is cancelled first.
   */
  default void restarting(JobResult failed, Runnable proceed) {
    proceed.run();
  }

  /** Something that the user should know, though the job goes on. */
  default void notice(String text) {}

  /** A report that the job asked for, such as its bindings or statistics. */
  default void answer(String text) {}

  /**
   * How far the staging of the job's files is, for a status line. Each text replaces the one
   * before, and an empty text ends them.
   */
  default void progress(String text) {}

  /** A detail that only {@code --verbose} shows. */
  default void detail(String text) {}
}
