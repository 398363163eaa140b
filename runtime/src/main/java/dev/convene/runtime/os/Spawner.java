package dev.convene.runtime.os;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.ProgramKind;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.probe.MarkedProcesses;
import dev.convene.runtime.os.probe.Probe;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts processes on worker threads, so that the event loop does not wait for an exec.
 *
 * <p>The loop queues a start. A worker makes the pipes, runs {@link Spawn#start}, and queues the
 * result on the loop, which then watches the child. A child belongs to {@link ProcessGroups} from
 * the moment that the worker knows its pid, so {@link #close} also kills those that the loop has
 * not yet heard of. While an exec stalls, the worker does not know the pid, but the lifeline pipe
 * does.
 */
final class Spawner implements Processes {
  /** An exec that takes longer, as on a hanging file system, must not hold up Ctrl-Z. */
  private static final long PAUSE_WAIT_MILLIS = 1000;

  private final EventLoop loop;
  private final ResourceLimits limits = new ResourceLimits();
  private final ProcessGroups groups;
  private int[] inherited = {};
  private volatile int stdinOwner;
  private @Nullable Probe probe;

  /** While starts are paused, those that have been asked for. */
  private @Nullable List<PendingStart> held;

  /** The starts that the workers have been given. Guarded by this. */
  private final Set<PendingStart> underWay = new HashSet<>();

  Spawner(EventLoop loop) {
    this.loop = loop;
    groups = new ProcessGroups(loop.workers());
  }

  ProcessGroups groups() {
    return groups;
  }

  /** Ranks keep these file descriptors of this process, which are in rising order. */
  void passOn(int[] descriptors) {
    inherited = descriptors.clone();
  }

  void inheritStdinOf(int pid) {
    stdinOwner = pid;
  }

  @Override
  public void reserve(int count) throws JobException {
    limits.makeRoomFor(groups.count() + count, inherited.length);
  }

  @Override
  public Program prepare(ProgramSpec spec) throws JobException {
    Spawn spawn = new Spawn(spec, limits.forChild(spec.limits()));
    return new Program() {
      @Override
      public Start start(StartOptions options, Observer observer) {
        PendingStart start = new PendingStart(spawn, options, observer);
        groups.startQueued();
        submit(start);
        return start;
      }

      @Override
      public String path() {
        return spawn.path();
      }

      @Override
      public ProgramKind kind() {
        return spawn.kind();
      }
    };
  }

  @Override
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest request, Consumer<Inspection> done) {
    if (probe == null) {
      probe =
          new Probe(
              loop.threads().factory("probe", 0), (signal, pid) -> Libc.kill(pid, signal.number()));
    }
    probe.inspect(ranks, request, inspection -> loop.soon(() -> done.accept(inspection)));
  }

  @Override
  public void describeGroups(List<Integer> ids, Consumer<Map<Integer, String>> done) {
    loop.workers().run(() -> ProcessGroups.describe(ids), done, _ -> {});
  }

  @Override
  public int killMarked(String name, String value) {
    return MarkedProcesses.kill(name, value, (signal, pid) -> Libc.kill(pid, signal.number()));
  }

  @Override
  public int freePort() {
    return LocalSockets.freePort();
  }

  @Override
  public boolean isListening(int port) {
    return TcpTable.isListening(port);
  }

  /** Begins no further start, and waits until those under way have queued their results. */
  synchronized void pause() {
    held = held == null ? new ArrayList<>() : held;
    long began = System.nanoTime();
    long left = PAUSE_WAIT_MILLIS;
    try {
      while (!underWay.isEmpty() && left > 0) {
        wait(left);
        left = PAUSE_WAIT_MILLIS - (System.nanoTime() - began) / 1_000_000;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void resume() {
    List<PendingStart> due = held == null ? List.of() : held;
    held = null;
    due.forEach(this::submit);
  }

  synchronized void close() {
    underWay.forEach(PendingStart::kill);
    groups.close();
  }

  private synchronized void submit(PendingStart start) {
    if (held != null) {
      held.add(start);
    } else {
      underWay.add(start);
      loop.workers().execute(start);
    }
  }

  private synchronized void ended(PendingStart start) {
    underWay.remove(start);
    notifyAll();
  }

  private final class PendingStart implements Start, Runnable {
    private final Spawn spawn;
    private final StartOptions options;
    private final Observer observer;
    private final int[] kept;

    // Guarded by this, so that the lifeline is not closed while it is asked for the pid.
    private @Nullable ChildPipes starting;
    private boolean killed;

    PendingStart(Spawn spawn, StartOptions options, Observer observer) {
      this.spawn = spawn;
      this.options = options;
      this.observer = observer;
      kept = options.rank() < 0 ? new int[0] : spawn.keptWith(inherited);
    }

    @Override
    public void run() {
      try {
        ChildProcess child =
            startChild(
                ChildPipes.open(
                    options.pty(),
                    options.input(),
                    stdinOwner,
                    options.socketVariable().isPresent()));
        groups.add(child);
        loop.soon(
            () -> {
              child.watch(observer::exited);
              observer.started(child);
            });
      } catch (JobException e) {
        groups.startFailed();
        loop.soon(() -> observer.failed(e));
      }
      ended(this);
    }

    @Override
    public synchronized int pid() {
      return starting == null ? 0 : starting.group();
    }

    @Override
    public synchronized void kill() {
      killed = true;
      int pid = pid();
      if (pid > 0) {
        Libc.kill(-pid, Signal.KILL.number());
      }
    }

    private ChildProcess startChild(ChildPipes pipes) throws JobException {
      try {
        begin(pipes);
        int pid = spawn.start(options, pipes.forChild(options.merged(), kept));
        end();
        return new ChildProcess(loop, groups, options.rank(), pid, pipes);
      } catch (JobException e) {
        end();
        pipes.close();
        throw e;
      }
    }

    private synchronized void begin(ChildPipes pipes) throws JobException {
      if (killed) {
        throw new JobException(new Failure.Cancelled(Signal.KILL));
      }
      starting = pipes;
    }

    private synchronized void end() {
      starting = null;
    }
  }
}
