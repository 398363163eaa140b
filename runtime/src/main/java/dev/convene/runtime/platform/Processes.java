package dev.convene.runtime.platform;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Starts ranks. */
public interface Processes {
  /** Makes room for so many more ranks, or says which limit is in the way. */
  void reserve(int ranks) throws JobException;

  /** Finds a program, and does once what all of its ranks share. */
  Program prepare(List<String> command, Map<String, String> environment, String directory)
      throws JobException;

  /** A program that is ready to be started any number of times. */
  interface Program {
    /** Starts it in a process group of its own, which cannot outlive this process. */
    Child start(Start start, Consumer<Exit> exited) throws JobException;
  }

  /**
   * What differs from rank to rank.
   *
   * @param variables more for the environment, with names that it does not have yet
   * @param inheritStdin whether it reads this process's descriptor 0; otherwise it reads nothing
   */
  record Start(int rank, Map<String, String> variables, boolean inheritStdin, boolean pty) {}

  /** A started process and its group. */
  interface Child {
    Source output(StreamName stream);

    /** Signals the whole group, if any of it is left. */
    void signal(Signal signal);

    /** Whether any process of the group still runs. */
    boolean groupAlive();

    /** Kills what is left of the group, and lets go of it. */
    void release();
  }
}
