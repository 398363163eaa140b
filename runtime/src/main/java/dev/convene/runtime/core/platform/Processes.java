package dev.convene.runtime.core.platform;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.MemoryBinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** Starts ranks, and the commands that start other Nodes. */
public interface Processes {
  /** Reserves file descriptors for more processes, or throws an error that names the limit. */
  void reserve(int count) throws JobException;

  /**
   * Finds a program's file, and prepares the arguments and environment that its ranks share. It may
   * block, so only a task of {@link Workers} calls it.
   */
  Program prepare(ProgramSpec programSpec) throws JobException;

  /**
   * Adds process states, statistics or stacks to these ranks, as the request asks. The work runs
   * off the event loop, and {@code done} runs on it.
   */
  void inspect(
      List<Inspection.Rank> ranks, InspectRequest inspectRequest, Consumer<Inspection> done);

  /**
   * Names a process that is left in each of these groups, with its state in the kernel, as in "pid
   * 12 is in state D". The work runs off the event loop, and {@code done} runs on it.
   */
  void describeGroups(List<Integer> groups, Consumer<Map<Integer, String>> done);

  /**
   * Kills every process that was started with this variable, and returns their number when they
   * have ended. It may block, so only a task of {@link Workers} calls it.
   */
  int killMarked(String name, String value);

  /** A TCP port of the loopback that is free now. */
  int freePort();

  /**
   * Whether a process listens on this TCP port. It may block, so only a task of {@link Workers}
   * calls it.
   */
  boolean isListening(int port);

  /** What all the ranks of a program share. */
  record ProgramSpec(
      List<String> command,
      Map<String, String> environment,
      String directory,
      List<String> searchPath,
      Limits limits,
      Optional<JvmSpec> jvm) {
    /** A program that is run as it is. */
    public ProgramSpec(
        List<String> command,
        Map<String, String> environment,
        String directory,
        List<String> searchPath,
        Limits limits) {
      this(command, environment, directory, searchPath, limits, Optional.empty());
    }

    /** The same as a JVM program, for which Convene makes the {@code java} command. */
    public ProgramSpec on(JvmSpec spec) {
      return new ProgramSpec(
          command, environment, directory, searchPath, limits, Optional.of(spec));
    }
  }

  /**
   * How a JVM program is run.
   *
   * @param java a JDK or its {@code java}; empty for that of this process
   * @param compiled the file in the job's directory through which ranks share a compiled source
   * @param firstRank the one that shows the compiler's warnings
   */
  record JvmSpec(Optional<String> java, List<String> options, String compiled, int firstRank) {
    /** After {@link #compiled}, it names the file in which ranks leave the compiler's errors. */
    public static final String ERRORS = ".errors";

    public JvmSpec with(String option) {
      List<String> all = new ArrayList<>(options);
      all.add(option);
      return new JvmSpec(java, all, compiled, firstRank);
    }
  }

  /** A program that is ready to be started any number of times. */
  interface Program {
    /**
     * Starts it in a process group of its own, which cannot outlive this process. The call returns
     * at once, and several starts may be under way; they finish in any order.
     */
    Start start(StartOptions options, Observer observer);

    /** The file that it runs. */
    String path();

    /** It may read that file, so only a task of {@link Workers} calls it. */
    default ProgramKind kind() {
      return ProgramKind.OTHER;
    }
  }

  /** A start that has not reached its program's first instruction, as when its exec stalls. */
  interface Start {
    /** The process's id, or 0 if there is none yet, or the start has ended. */
    int pid();

    /** Kills the process, unless the start has ended. The observer is still told the outcome. */
    void kill();
  }

  /**
   * Is told on the event loop of one start: {@code failed}, or else {@code started} and later
   * {@code exited}.
   */
  interface Observer {
    void started(Child child);

    void failed(JobException cause);

    void exited(Exit exit);
  }

  /** Where a process's stdin comes from. */
  enum Input {
    NOTHING,
    INHERITED,
    PIPE
  }

  /**
   * What differs from rank to rank.
   *
   * @param rank its number, or -1 for a process that is no rank
   * @param variables more for the environment, with names that it does not have yet
   * @param merged whether its stderr goes where its stdout does
   * @param cpus those to bind it to; if none, it is not bound
   * @param memory its memory policy, if not that of this process
   * @param held whether it is left stopped before its program's first instruction
   * @param socketVariable if present, it inherits a socket, whose number is in this variable
   */
  record StartOptions(
      int rank,
      Map<String, String> variables,
      Input input,
      boolean pty,
      boolean merged,
      CpuSet cpus,
      Optional<MemoryBinding> memory,
      boolean held,
      Optional<String> socketVariable) {
    /** Those of a process that is no rank. Its stdin is a pipe. */
    public static StartOptions ofCommand() {
      return new StartOptions(
          -1,
          Map.of(),
          Input.PIPE,
          false,
          false,
          CpuSet.NONE,
          Optional.empty(),
          false,
          Optional.empty());
    }
  }

  /** A started process and its process group. */
  interface Child {
    int pid();

    /** Finds the pid of the real program if this process is only a wrapper, and else its own. */
    void findProgram(IntConsumer found);

    /** Starts to sample its memory. The supplier gives its resource usage once it has ended. */
    Supplier<ResourceUsage> measure();

    /**
     * Opens a second writer to its stdin, if that is a pipe. Convene need not have made the pipe.
     */
    void reopenInput(Consumer<Optional<Sink>> opened);

    Source output(StreamName stream);

    /** Its stdin, if that is a pipe. */
    Sink input();

    /** The other end of the socket that it has inherited, if any. Call this once. */
    Optional<Connection> socket();

    /** Signals the process group, if any member is left. */
    void signal(Signal signal);

    /** Signals the process alone, if it still runs. */
    void signalLeader(Signal signal);

    /**
     * Whether any process of the group may still run. That only zombies are left is found out in
     * the background, and shows in a later call.
     */
    boolean groupAlive();

    /** Kills what is left of the process group, and closes its lifeline pipe. */
    void release();
  }
}
