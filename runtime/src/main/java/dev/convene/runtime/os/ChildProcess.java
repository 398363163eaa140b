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
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A child process and its process group. A worker thread makes it, and the event loop uses it.
 *
 * <p>The process group is tied to a lifeline: a pipe of which Convene holds both ends. The child
 * has set each end to send SIGKILL to the group when the other closes. However Convene dies, Linux
 * closes one of them first.
 */
final class ChildProcess implements Processes.Child {
  private static final int F_GETOWN = Libc.constant("F_GETOWN");
  private static final int WAITER_STACK = 256 << 10;
  private static final Duration FIRST_SAMPLE = Duration.ofMillis(5);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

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

  ChildProcess(EventLoop loop, ProcessGroups groups, int rank, int pid, ChildPipes pipes) {
    this.loop = loop;
    this.groups = groups;
    this.rank = rank;
    this.pid = pid;
    this.pipes = pipes;
    pipes.closeChildEnds();
    Descriptors.makeNonBlocking(pipes.stdout().read());
    Descriptors.makeNonBlocking(pipes.stderr().read());
    input = pipes.stdin().write() < 0 ? null : new PipeSink(loop, pipes.stdin().write());
  }

  /**
   * Reaps the child when it ends, and then calls {@code exited} on the loop. Where there is no
   * pidfd, as before Linux 5.3, a thread waits for this one child. A SIGCHLD handler or a wait for
   * any child would disturb a program that embeds Convene.
   */
  void watch(Consumer<Exit> exited) {
    groups.forgetScan();
    int pidfd = Libc.pidfdOpen(pid);
    if (pidfd >= 0) {
      loop.watch(pidfd, EventLoop.READABLE, () -> reap(pidfd, exited));
    } else {
      Thread.ofPlatform()
          .name("convene-wait")
          .stackSize(WAITER_STACK)
          .daemon()
          .start(() -> awaitExit(exited));
    }
  }

  private void awaitExit(Consumer<Exit> exited) {
    Libc.waitid(
        ProcessGroups.P_PID, pid, ProcessGroups.WEXITED | ProcessGroups.WNOWAIT, new int[2]);
    loop.soon(() -> reap(-1, exited));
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
    long floor = ProcFiles.peakKilobytes(Libc.getpid());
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
    if (groupExists() && Libc.kill(-pid, signal.number()) < 0 && !reaped) {
      Libc.kill(pid, signal.number());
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
            && Libc.fcntl(pipes.lifeline().read(), F_GETOWN, 0) != 0
            && Libc.kill(-pid, 0) == 0);
  }

  private void reap(int pidfd, Consumer<Exit> exited) {
    long[] fields = new long[4];
    if (Libc.must("wait4", Libc.wait4(pid, ProcessGroups.WNOHANG, fields)) == 0) {
      return;
    }
    Exit exit = new Exit((int) fields[0], (int) fields[1]);
    cpuMicros = Math.max(cpuMicros, fields[2]);
    reportedPeak = fields[3];
    if (pidfd >= 0) {
      loop.unwatch(pidfd);
      Descriptors.close(pidfd);
    }
    reaped = true;
    if (!groupExists()) {
      // Every open descriptor makes each later spawn slower.
      release();
    }
    exited.accept(exit);
  }
}
