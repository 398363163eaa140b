package dev.convene.runtime.core.platform;

import dev.convene.runtime.job.JobException;
import java.util.function.Consumer;

/**
 * Runs the calls that may block, off the event loop. Any call on a file may, and so may a read of
 * {@code /proc}. A call that never returns holds up no other.
 */
public interface Workers {
  /** Work for another thread. It must not touch what the loop may change. */
  interface Task<T> {
    T run() throws JobException;
  }

  /** A task that has been queued. */
  interface Call {
    /** The file that the task has turned to last, or an empty text before its first. */
    String path();
  }

  /** Returns at once. One of the two callbacks runs on the loop when the task has ended. */
  <T> Call run(Task<T> task, Consumer<T> done, Consumer<JobException> failed);
}
