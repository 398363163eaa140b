package dev.convene.runtime.linux;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.platform.Processes;
import dev.convene.runtime.platform.Sink;
import dev.convene.runtime.platform.Source;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A rank's process and its group.
 *
 * <p>The group hangs on a lifeline: a pipe of which Convene holds both ends, each set to send
 * SIGKILL to the group when the other closes. However Convene dies, Linux closes one of them first.
 */
final class ChildProcess implements Processes.Child {
  private static final int F_SETOWN = 8;
  private static final int F_GETOWN = 9;
  private static final int F_SETSIG = 10;
  private static final int SYS_PIDFD_OPEN = 434;
  private static final int P_PID = 1;
  private static final int WEXITED = 4;
  private static final int CLD_EXITED = 1;

  private final EventLoop loop;
  private final Children children;
  private final int rank;
  private final int pid;
  private final Plumbing plumbing;
  private final @Nullable Sink input;
  private boolean reaped;
  private boolean released;

  ChildProcess(
      EventLoop loop,
      Children children,
      int rank,
      int pid,
      Plumbing plumbing,
      Consumer<Exit> exited) {
    this.loop = loop;
    this.children = children;
    this.rank = rank;
    this.pid = pid;
    this.plumbing = plumbing;
    arm(plumbing.lifeline().read());
    arm(plumbing.lifeline().write());
    children.add(this);
    for (Descriptors.Ends stream : List.of(plumbing.stdout(), plumbing.stderr())) {
      Descriptors.close(stream.write());
      Libc.FCNTL.must(stream.read(), Descriptors.F_SETFL, Descriptors.O_NONBLOCK);
    }
    Descriptors.Ends stdin = plumbing.stdin().orElse(null);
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

  int pid() {
    return pid;
  }

  @Override
  public Source output(StreamName stream) {
    return new PipeSource(
        loop, (stream == StreamName.STDOUT ? plumbing.stdout() : plumbing.stderr()).read());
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
    return !reaped || (groupExists() && children.hasLiveMember(pid));
  }

  @Override
  public void release() {
    if (!released) {
      released = true;
      Plumbing.close(plumbing.lifeline());
      children.remove(this);
    }
  }

  /**
   * The lifeline refers to the group itself, and not to its number, which Linux may have used
   * again.
   */
  private boolean groupExists() {
    return !reaped
        || (!released
            && Libc.FCNTL.call(plumbing.lifeline().read(), F_GETOWN) != 0
            && Libc.KILL.call(-pid, 0) == 0);
  }

  private void arm(int end) {
    Libc.FCNTL.must(end, F_SETOWN, -pid);
    Libc.FCNTL.must(end, F_SETSIG, Signal.KILL.number());
    Libc.FCNTL.must(end, Descriptors.F_SETFL, Descriptors.O_ASYNC);
  }

  private void reap(int pidfd, Consumer<Exit> exited) {
    Memory info = Memory.scratch().putInt(Children.SI_PID, 0);
    Libc.WAITID.must(P_PID, pid, info.address(), WEXITED | Children.WNOHANG);
    if (info.getInt(Children.SI_PID) == 0) {
      return;
    }
    int status = info.getInt(Children.SI_STATUS);
    Exit exit =
        info.getInt(Children.SI_CODE) == CLD_EXITED ? Exit.withCode(status) : Exit.bySignal(status);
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
