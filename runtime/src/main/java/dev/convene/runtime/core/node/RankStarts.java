package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The ranks of one job on this host that do not run yet. It starts a few at a time.
 *
 * <p>A start is asynchronous, and a rank already runs before this hears of it. Until then, its
 * signals and its requests wait. An exec can also stall, on a file system that hangs. That is
 * reported after the job's stall time, and such a process is killed when the job is stopped.
 */
final class RankStarts {
  /** Enough to keep the worker threads busy, and few enough that a stop soon ends a launch. */
  private static final int MAX_STARTING = 8;

  /** A start that lasts this long after a stop has run none of its program, and needs no grace. */
  private static final Duration KILL_DELAY = Duration.ofMillis(500);

  /** Is told what becomes of the starts. */
  interface Owner {
    /** Lets a rank connect, and returns its PMI id. */
    int admit(int rank);

    void started(RankProcess rank, boolean held, List<Consumer<RankProcess>> deferred);

    void failed(JobException cause);

    /** No start is under way, and none will begin. */
    void startsEnded();

    void exited(int rank, Exit exit);
  }

  private final RankLauncher launcher;
  private final Namespace namespace;
  private final LocalInspector inspector;
  private final Clock clock;
  private final Owner owner;
  private final Deque<Integer> unstarted = new ArrayDeque<>();
  private final Map<Integer, Start> starting = new TreeMap<>();

  /** Ranks that got SIGSTOP before their start began, and no SIGCONT since. */
  private final BitSet suspended = new BitSet();

  private Clock.Timer killTimer = Clock.Timer.NONE;

  RankStarts(
      RankLauncher launcher,
      Namespace namespace,
      LocalInspector inspector,
      Clock clock,
      Owner owner) {
    this.launcher = launcher;
    this.namespace = namespace;
    this.inspector = inspector;
    this.clock = clock;
    this.owner = owner;
    for (int rank : namespace.plan().localRanks()) {
      unstarted.add(rank);
    }
  }

  void begin() {
    launcher.prepare(
        () -> {
          namespace.setDirectory(launcher.directory());
          startSome();
        },
        this::fail);
  }

  boolean haveEnded() {
    return unstarted.isEmpty() && starting.isEmpty();
  }

  /** Begins no further start. */
  void stop() {
    unstarted.clear();
    killTimer.cancel();
    if (!starting.isEmpty()) {
      killTimer = clock.after(KILL_DELAY, this::kill);
    }
  }

  void kill() {
    starting.values().forEach(start -> start.process.kill());
  }

  /** By rank, the pids of the starts that are under way. A start with no process yet has 0. */
  Map<Integer, Integer> pids() {
    Map<Integer, Integer> pids = new TreeMap<>();
    starting.forEach((rank, start) -> pids.put(rank, start.process.pid()));
    return pids;
  }

  /** Stops waiting for the starts that are under way. A process that still comes is killed. */
  void abandon() {
    starting.values().forEach(start -> start.stall.cancel());
    starting.clear();
    killTimer.cancel();
  }

  void signal(RankSet targets, Signal signal) {
    for (int rank : starting.keySet()) {
      if (targets.contains(rank)) {
        defer(rank, started -> started.child.signal(signal));
      }
    }
    if (signal == Signal.STOP || signal == Signal.CONT) {
      for (int rank : unstarted) {
        if (targets.contains(rank)) {
          suspended.set(rank, signal == Signal.STOP);
        }
      }
    }
  }

  /** Keeps an action until a rank's start has ended. Returns false if none is under way. */
  boolean defer(int rank, Consumer<RankProcess> action) {
    return starting.containsKey(rank) && starting.get(rank).deferred.add(action);
  }

  private void startSome() {
    while (starting.size() < MAX_STARTING && !unstarted.isEmpty()) {
      int rank = unstarted.remove();
      starting.put(rank, new Start(rank));
      if (suspended.get(rank)) {
        defer(rank, started -> started.child.signal(Signal.STOP));
      }
    }
    if (starting.isEmpty()) {
      killTimer.cancel();
      owner.startsEnded();
    }
  }

  private void fail(JobException cause) {
    unstarted.clear();
    owner.failed(cause);
    startSome();
  }

  /** Reports a stalled start, together with the others of the same program. */
  private void reportStall(int rank) {
    String path = launcher.programOf(rank).path();
    BitSet stalled = new BitSet();
    for (Start start : starting.values()) {
      if (launcher.programOf(start.rank).path().equals(path)) {
        start.stall.cancel();
        stalled.set(start.rank);
      }
    }
    namespace.notice(
        "%s waited %s on %s for the exec of %s; its file system may hang"
            .formatted(
                RankSet.of(stalled).subject("has", "have"),
                Times.format(namespace.spec().patience().stallAfter()),
                namespace.placement().hostNameOf(rank),
                RawText.quoted(path)));
  }

  /** One rank's start. The constructor begins it. */
  private final class Start implements Processes.Observer {
    final int rank;
    final boolean held;
    final List<Consumer<RankProcess>> deferred = new ArrayList<>();
    final Clock.Timer stall;
    final Processes.Start process;

    Start(int rank) {
      this.rank = rank;
      held = inspector.holdsAtExec(rank);
      stall = clock.after(namespace.spec().patience().stallAfter(), () -> reportStall(rank));
      process = launcher.start(rank, owner.admit(rank), held, this);
    }

    @Override
    public void started(Processes.Child child) {
      if (end()) {
        owner.started(
            new RankProcess(namespace.rankState(rank), child, launcher.newStderrTail()),
            held,
            deferred);
        startSome();
        return;
      }
      child.release();
      child.socket().ifPresent(Connection::close);
      for (StreamName stream : StreamName.values()) {
        child.output(stream).close();
      }
      if (launcher.input(rank) == Processes.Input.PIPE) {
        child.input().close();
      }
    }

    @Override
    public void failed(JobException cause) {
      if (end()) {
        fail(cause);
      }
    }

    @Override
    public void exited(Exit exit) {
      owner.exited(rank, exit);
    }

    /** Returns false if the start has been abandoned. */
    private boolean end() {
      stall.cancel();
      return starting.remove(rank) != null;
    }
  }
}
