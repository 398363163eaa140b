package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.ProgramKind;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import java.lang.annotation.Native;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * A program that is ready to be started: its file is found, and what all its ranks share is
 * encoded. {@link #start} blocks until the child's exec, so it runs on worker threads, several at
 * once. {@code spawn.c} describes what the child does before its exec.
 */
final class Spawn {
  // The steps at which the child can fail.
  @Native private static final int STEP_SETUP = 0;
  @Native private static final int STEP_BIND = 1;
  @Native private static final int STEP_CHDIR = 2;
  @Native private static final int STEP_TRACE = 3;
  @Native private static final int STEP_EXEC = 4;
  @Native private static final int STEP_MEMORY = 5;

  /** Where the socket's new number is among the descriptors of a start. */
  private static final int SOCKET_NUMBER = 6;

  private final Executable executable;
  private final List<String> words;
  private final String directory;
  private final byte[] arguments;
  private final byte[] environment;
  private final long[] limits;
  private final int umask;
  private final boolean usesRankCache;

  /** {@code limits} has the resource, the soft limit and the hard limit of each one to set. */
  Spawn(Processes.ProgramSpec spec, long[] limits) throws JobException {
    directory = spec.directory();
    if (!FileStatus.of(directory).map(FileStatus::isDirectory).orElse(false)) {
      throw new JobException(
          "the working directory '" + RawText.printable(directory) + "' does not exist");
    }
    JvmProgram.Command jvm = spec.jvm().isPresent() ? JvmProgram.command(spec) : null;
    words = jvm == null ? spec.command() : jvm.words();
    usesRankCache = jvm != null && jvm.usesCache();
    executable = Executable.find(words.getFirst(), spec);
    arguments = terminated(words);
    environment = assignments(new ByteWriter(), spec.environment());
    this.limits = limits;
    umask = spec.limits().umask().orElse(-1);
  }

  String path() {
    return executable.path();
  }

  /** The descriptors of this process that a rank keeps: these, and what its JVM needs. */
  int[] keptWith(int[] inherited) {
    if (!usesRankCache) {
      return inherited;
    }
    // They must stay in rising order.
    int[] kept = Arrays.copyOf(inherited, inherited.length + 1);
    int at = inherited.length;
    for (; at > 0 && kept[at - 1] > RankCache.LIB_DESCRIPTOR; at--) {
      kept[at] = kept[at - 1];
    }
    kept[at] = RankCache.LIB_DESCRIPTOR;
    return kept;
  }

  ProgramKind kind() {
    return executable.kind();
  }

  /**
   * Starts one process, and returns its pid.
   *
   * @param descriptors its stdin (or -1 to inherit it), stdout and stderr, the two ends of its
   *     lifeline, its socket (or -1) and the number to move that to, and then those of this process
   *     that it keeps, in rising order
   */
  int start(Processes.StartOptions options, int[] descriptors) throws JobException {
    int[] step = {STEP_EXEC};
    int result = start(executable.path(), arguments, options, descriptors, step);
    if (result == -Errno.ENOEXEC && executable.isText()) {
      // As a shell does for a script that has no #! line.
      List<String> script = new ArrayList<>(List.of("sh", executable.path()));
      script.addAll(words.subList(1, words.size()));
      result = start("/bin/sh", terminated(script), options, descriptors, step);
    }
    if (result < 0) {
      throw explain(step[0], -result, options);
    } else if (options.held()) {
      leaveStopped(result);
    }
    return result;
  }

  private int start(
      String path, byte[] argv, Processes.StartOptions options, int[] descriptors, int[] step) {
    BitSet nodes = new BitSet();
    if (options.memory().isPresent()) {
      options.memory().get().nodes().forEach(nodes::set);
    }
    ByteWriter shared = new ByteWriter().bytes(environment);
    if (options.socketVariable().isPresent()) {
      shared.text(options.socketVariable().get()).terminatedText("=" + descriptors[SOCKET_NUMBER]);
    }
    return vforkAndExec(
        RawText.encode(path),
        argv,
        assignments(shared, options.variables()),
        RawText.encode(directory),
        descriptors,
        limits,
        umask,
        options.cpus().bits().toLongArray(),
        nodes.toLongArray(),
        options.memory().isPresent() && options.memory().get().interleaved(),
        // Under Yama's ptrace_scope=1, this lets the debugger that 'convene why' starts attach.
        options.rank() < 0 ? 0 : Libc.getpid(),
        options.held(),
        step);
  }

  private JobException explain(int step, int errno, Processes.StartOptions options) {
    String reason = Errno.describe(errno);
    String rank = "rank " + options.rank();
    return switch (step) {
      case STEP_EXEC -> executable.explain(errno);
      case STEP_BIND ->
          new JobException("cannot bind " + rank + " to CPUs " + options.cpus() + ": " + reason);
      case STEP_MEMORY ->
          new JobException(
              "cannot set the memory policy of " + rank + ", since set_mempolicy says: " + reason);
      case STEP_CHDIR ->
          new JobException(
              "cannot enter the working directory " + RawText.quoted(directory) + ": " + reason);
      case STEP_TRACE ->
          new JobException(
              "cannot hold "
                  + rank
                  + ", since ptrace says: "
                  + reason
                  + "; --hold init needs none");
      case STEP_SETUP ->
          new JobException(
              "cannot set up a process for " + RawText.quoted(words.getFirst()) + ": " + reason);
      default -> throw new IllegalStateException("unknown step " + step);
    };
  }

  /**
   * A traced child stops before the first instruction of its program. This turns that stop into a
   * plain SIGSTOP and detaches, so that a debugger can attach. An exit is left for the loop to
   * reap.
   */
  private static void leaveStopped(int pid) {
    int[] info = new int[2];
    int peek = ProcessGroups.WEXITED | ProcessGroups.WSTOPPED | ProcessGroups.WNOWAIT;
    if (Libc.waitid(ProcessGroups.P_PID, pid, peek, info) > 0
        && info[0] == Libc.constant("CLD_TRAPPED")) {
      Libc.kill(pid, Signal.STOP.number());
      Libc.ptrace(Libc.constant("PTRACE_DETACH"), pid, 0);
      // The rank is reported as held only once the SIGSTOP has taken effect.
      Libc.waitid(ProcessGroups.P_PID, pid, peek, info);
    }
  }

  private static byte[] terminated(List<String> strings) {
    ByteWriter block = new ByteWriter();
    strings.forEach(block::terminatedText);
    return block.toArray();
  }

  private static byte[] assignments(ByteWriter block, Map<String, String> variables) {
    variables.forEach((name, value) -> block.text(name).u8('=').terminatedText(value));
    return block.toArray();
  }

  /** Returns the child's pid, or a negated errno and the step that failed. */
  private static native int vforkAndExec(
      byte[] path,
      byte[] argv,
      byte[] envp,
      byte[] directory,
      int[] descriptors,
      long[] limits,
      int umask,
      long[] cpus,
      long[] numaNodes,
      boolean interleaved,
      int tracer,
      boolean held,
      int[] failedStep);
}
