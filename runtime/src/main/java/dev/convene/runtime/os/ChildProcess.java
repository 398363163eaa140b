package dev.convene.runtime.os;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.probe.ProcFiles;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A rank's process and its group.
 *
 * <p>The process group is tied to a lifeline: a pipe of which Convene holds both ends, each set to
 * send SIGKILL to the group when the other closes. However Convene dies, Linux closes one of them
 * first.
 */
final class ChildProcess implements Processes.Child {
  private static final int F_SETOWN = 8;
  private static final int F_GETOWN = 9;
  private static final int F_SETSIG = 10;
  private static final int SYS_PIDFD_OPEN = 434;
  private static final Duration FIRST_SAMPLE = Duration.ofMillis(5);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

  // Offsets in struct rusage, which follows the status in the scratch.
  private static final int USAGE = 8;
  private static final int PEAK = USAGE + 32;

  private final EventLoop loop;
  private final ProcessGroups groups;
  private final int rank;
  private final int pid;
  private final ChildPipes pipes;
  private final @Nullable Sink input;
  private long cpuMicros;
  private long reportedPeak;
  private long sampledPeak;
  private boolean reaped;
  private boolean released;

  ChildProcess(
      EventLoop loop,
      ProcessGroups groups,
      int rank,
      int pid,
      ChildPipes pipes,
      Consumer<Exit> exited) {
    this.loop = loop;
    this.groups = groups;
    this.rank = rank;
    this.pid = pid;
    this.pipes = pipes;
    arm(pipes.lifeline().read());
    arm(pipes.lifeline().write());
    groups.add(this);
    for (Descriptors.Ends stream : List.of(pipes.stdout(), pipes.stderr())) {
      Descriptors.close(stream.write());
      Libc.FCNTL.must(stream.read(), Descriptors.F_SETFL, Descriptors.O_NONBLOCK);
    }
    Descriptors.Ends stdin = pipes.stdin().orElse(null);
    input = stdin == null ? null : new PipeSink(loop, stdin.write());
    if (stdin != null) {
      Descriptors.close(stdin.read());
    }
    int pidfd = Libc.SYSCALL.call(SYS_PIDFD_OPEN, pid, 0);
    if (pidfd < 0) {
      throw new SystemException(
          "cannot watch a process, which needs Linux 5.3 or later: " + Errno.describe(pidfd));
    }
    loop.watch(pidfd, EventLoop.READABLE, () -> reap(pidfd, exited));
  }

  int rank() {
    return rank;
  }

  @Override
  public int pid() {
    return pid;
  }

  @Override
  public int programPid() {
    return ProcFiles.program(pid);
  }

  /**
   * The peak RSS that wait4 reports is never below that of the JVM which spawned the process, so a
   * smaller peak must be sampled from /proc.
   */
  @Override
  public Supplier<ResourceUsage> measure() {
    long floor = ProcFiles.peakKilobytes((int) ProcessHandle.current().pid());
    sample(FIRST_SAMPLE);
    return () ->
        new ResourceUsage(
            cpuMicros, Math.max(reportedPeak > floor ? reportedPeak : 0, sampledPeak));
  }

  @Override
  public Optional<Sink> reopenInput() {
    String path = "/proc/" + pid + "/fd/0";
    int descriptor =
        FileStatus.of(path).filter(FileStatus::isPipe).isPresent()
            ? Descriptors.open(path, Descriptors.O_WRONLY | Descriptors.O_NONBLOCK, 0)
            : -1;
    return descriptor < 0 ? Optional.empty() : Optional.of(new PipeSink(loop, descriptor));
  }

  private void sample(Duration pause) {
    if (!reaped) {
      int program = programPid();
      sampledPeak = Math.max(sampledPeak, ProcFiles.peakKilobytes(program));
      // A wrapper that is killed never reaps its program, so wait4 would miss that CPU time.
      cpuMicros = program == pid ? cpuMicros : Math.max(cpuMicros, ProcFiles.cpuMicros(program));
      loop.after(
          pause, () -> sample(pause.compareTo(LONGEST_PAUSE) < 0 ? pause.multipliedBy(2) : pause));
    }
  }

  @Override
  public Source output(StreamName stream) {
    return new PipeSource(
        loop, (stream == StreamName.STDOUT ? pipes.stdout() : pipes.stderr()).read());
  }

  @Override
  public Sink input() {
    return requireNonNull(input);
  }

  @Override
  public void signal(Signal signal) {
    // A rank that has moved to another group is still this process's child, and is signalled alone.
    if (groupExists() && Libc.KILL.call(-pid, signal.number()) < 0 && !reaped) {
      Libc.KILL.call(pid, signal.number());
    }
  }

  @Override
  public boolean groupAlive() {
    return !reaped || (groupExists() && groups.hasLiveMember(pid));
  }

  @Override
  public void release() {
    if (!released) {
      released = true;
      ChildPipes.close(pipes.lifeline());
      groups.remove(this);
    }
  }

  /**
   * Asks the lifeline pipe, which refers to the process group itself. The group's id alone may have
   * been reused.
   */
  private boolean groupExists() {
    return !reaped
        || (!released
            && Libc.FCNTL.call(pipes.lifeline().read(), F_GETOWN) != 0
            && Libc.KILL.call(-pid, 0) == 0);
  }

  private void arm(int end) {
    Libc.FCNTL.must(end, F_SETOWN, -pid);
    Libc.FCNTL.must(end, F_SETSIG, Signal.KILL.number());
    Libc.FCNTL.must(end, Descriptors.F_SETFL, Descriptors.O_ASYNC);
  }

  private void reap(int pidfd, Consumer<Exit> exited) {
    NativeMemory info = NativeMemory.scratch();
    if (Libc.WAIT4.must(pid, info.address(), ProcessGroups.WNOHANG, info.address(USAGE)) <= 0) {
      return;
    }
    int signal = info.getInt(0) & 0x7f;
    Exit exit = signal == 0 ? Exit.withCode(info.getInt(0) >> 8 & 0xff) : Exit.bySignal(signal);
    long seconds = info.getLong(USAGE) + info.getLong(USAGE + 16);
    cpuMicros =
        Math.max(
            cpuMicros, 1_000_000 * seconds + info.getLong(USAGE + 8) + info.getLong(USAGE + 24));
    reportedPeak = info.getLong(PEAK);
    loop.unwatch(pidfd);
    Descriptors.close(pidfd);
    reaped = true;
    if (!groupExists()) {
      // Every open descriptor makes each later spawn slower.
      release();
    }
    exited.accept(exit);
  }
}
