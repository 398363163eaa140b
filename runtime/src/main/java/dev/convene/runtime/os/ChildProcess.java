package dev.convene.runtime.os;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.probe.ProcFiles;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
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

  private static final int WAITER_STACK = 256 << 10;
  private static final int SOCKET_BUFFER = 2 << 10;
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
  private volatile long ownPeak = Long.MAX_VALUE;
  private boolean reaped;
  private boolean onlyZombies;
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

    int pidfd = Libc.pidfdOpen(pid);
    if (pidfd >= 0) {
      loop.watch(pidfd, EventLoop.READABLE, () -> reap(pidfd, exited));
    } else {
      loop.threads().factory("wait", WAITER_STACK).newThread(() -> awaitExit(exited)).start();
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
  public void findProgram(IntConsumer found) {
    loop.workers().run(() -> ProcFiles.program(pid), found::accept, _ -> {});
  }

  /**
   * The peak RSS that wait4 reports is never below that of the JVM which spawned the process, so a
   * smaller peak must be sampled from /proc.
   */
  @Override
  public Supplier<ResourceUsage> measure() {
    loop.workers().execute(() -> ownPeak = ProcFiles.peakKilobytes(Libc.getpid()));
    sample(FIRST_SAMPLE);
    return () ->
        new ResourceUsage(
            cpuMicros, Math.max(reportedPeak > ownPeak ? reportedPeak : 0, sampledPeak));
  }

  @Override
  public void reopenInput(Consumer<Optional<Sink>> opened) {
    String path = "/proc/" + pid + "/fd/0";
    Workers.Task<Integer> open =
        () ->
            FileStatus.of(path).filter(FileStatus::isPipe).isPresent()
                ? Descriptors.open(path, Descriptors.O_WRONLY | Descriptors.O_NONBLOCK, 0)
                : -1;
    Consumer<Integer> done =
        descriptor ->
            opened.accept(
                descriptor < 0 ? Optional.empty() : Optional.of(new PipeSink(loop, descriptor)));
    loop.workers().run(open, done, _ -> {});
  }

  private void sample(Duration pause) {
    Duration next = pause.compareTo(LONGEST_PAUSE) < 0 ? pause.plus(pause) : pause;
    Consumer<ResourceUsage> sampled =
        usage -> {
          sampledPeak = Math.max(sampledPeak, usage.peakKilobytes());
          cpuMicros = Math.max(cpuMicros, usage.cpuMicros());
          loop.after(pause, () -> sample(next));
        };
    if (!reaped) {
      loop.workers().run(this::readUsage, sampled, _ -> {});
    }
  }

  private ResourceUsage readUsage() {
    int program = ProcFiles.program(pid);
    // A wrapper that is killed never reaps its program, so wait4 would miss that CPU time.
    return new ResourceUsage(
        program == pid ? 0 : ProcFiles.cpuMicros(program), ProcFiles.peakKilobytes(program));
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
  public Optional<Connection> socket() {
    int socket = pipes.socket().read();
    if (socket < 0) {
      return Optional.empty();
    }
    Descriptors.makeNonBlocking(socket);
    return Optional.of(new SocketConnection(loop, socket, false, new byte[SOCKET_BUFFER]));
  }

  @Override
  public void signal(Signal signal) {
    // A rank that has moved to another group is still this process's child, and is signalled alone.
    if (groupExists() && Libc.kill(-pid, signal.number()) < 0 && !reaped) {
      Libc.kill(pid, signal.number());
    }
  }

  @Override
  public void signalLeader(Signal signal) {
    if (!reaped) {
      Libc.kill(pid, signal.number());
    }
  }

  @Override
  public boolean groupAlive() {
    boolean alive = !onlyZombies && groupExists();
    if (alive && reaped) {
      groups.checkForZombies(this);
    }
    return alive;
  }

  /** In a container whose init reaps nothing, zombies stay for ever. */
  void onlyZombiesAreLeft() {
    onlyZombies = true;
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
    return !reaped || (!released && pipes.group() != 0 && Libc.kill(-pid, 0) == 0);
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
