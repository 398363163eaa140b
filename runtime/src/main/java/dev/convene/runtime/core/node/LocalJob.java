package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.RankServices;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One job's ranks on this host. It starts them, decides whether each exit is a failure, and reports
 * to its {@link SubtreeJob}.
 *
 * <p>The order of reports:
 *
 * <ol>
 *   <li>{@code Started}, for a spawned job only, when all ranks run.
 *   <li>For each rank: the output in its pipes, as far as credit allows; its failure, if it has
 *       one; then {@code Exited}.
 *   <li>{@code Finished}, once, when {@link Teardown} has seen every process group end and all
 *       output is sent.
 * </ol>
 *
 * <p>When a rank exits, its sockets are read before the exit is judged, so an abort or a finalize
 * that it has sent counts.
 *
 * <p>Starts are asynchronous, and a rank already runs before this hears of it. Until then, its
 * signals and its requests wait in its {@link Start}. A stop that crosses a start reaches that rank
 * when the start ends.
 *
 * <p>Caveat: after {@code Stop} or a failure to start, the remaining ranks are never started, and
 * get no {@code Exited}.
 */
final class LocalJob {
  /** Enough to keep the worker threads busy, and few enough that a stop soon ends a launch. */
  private static final int MAX_STARTING = 8;

  private final RankLauncher launcher;
  private final int job;
  private final JobSpec spec;
  private final Platform platform;
  private final Namespace namespace;
  private final JobReports reports;
  private final Consumer<Message.Report> subtree;
  private final Deque<Integer> unstarted = new ArrayDeque<>();

  /** Ranks that got SIGSTOP before their start began, and no SIGCONT since. */
  private final BitSet suspended = new BitSet();

  private final Map<Integer, Start> starting = new LinkedHashMap<>();
  private final Map<Integer, RankProcess> ranks = new LinkedHashMap<>();
  private final OutputReader stdout;
  private final OutputReader stderr;
  private final InputWriter inputWriter;
  private final Teardown teardown;
  private final LocalInspector inspector;
  private final SharedTopology topology;
  private final Map<Integer, Supplier<ResourceUsage>> usage = new HashMap<>();
  private int running;
  private boolean finished;

  LocalJob(
      RankLauncher launcher,
      Platform platform,
      Namespace namespace,
      JobReports reports,
      Consumer<Message.Report> subtree) {
    this.launcher = launcher;
    this.platform = platform;
    this.namespace = namespace;
    this.reports = reports;
    this.subtree = subtree;
    job = namespace.onHost().launch().job();
    spec = namespace.spec();
    Clock clock = platform.clock();
    inspector = new LocalInspector(namespace, ranks, platform.processes(), reports);
    topology = new SharedTopology(namespace.onHost(), platform);
    Consumer<Output> wrote = output -> subtree.accept(new Message.Wrote(job, output));
    stdout = new OutputReader(StreamName.STDOUT, spec.streams(), clock, wrote);
    stderr = new OutputReader(StreamName.STDERR, spec.streams(), clock, wrote);
    inputWriter =
        new InputWriter(wantsMore -> subtree.accept(new Message.InputTaken(job, wantsMore)));
    List<OutputReader> readers = List.of(stdout, stderr);
    teardown =
        new Teardown(
            ranks.values(), readers, spec.patience().grace(), clock, reports, this::finish);
    for (int rank : namespace.plan().localRanks()) {
      unstarted.add(rank);
    }
    clock.soon(this::startSome);
  }

  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  void receive(Message.Down message) {
    if (message instanceof Message.Credit credit) {
      (credit.stream() == StreamName.STDOUT ? stdout : stderr).credit(credit.bytes());
    } else if (message instanceof Message.Inspect inspect) {
      int host = namespace.onHost().host();
      inspector.run(
          inspect.request(),
          inspection -> subtree.accept(new Message.Inspected(job, inspect.id(), host, inspection)));
    } else if (message instanceof Message.Input input) {
      inputWriter.offer(input.bytes());
    } else if (message instanceof Message.SendSignal send) {
      signal(send.ranks(), send.signal());
    } else if (message instanceof Message.Stop stop) {
      if (!finished) {
        unstarted.clear();
        teardown.stop(stop.signal());
        checkAllEnded();
      }
    } else {
      throw message.unexpected();
    }
  }

  private void signal(RankSet targets, Signal signal) {
    for (RankProcess rank : ranks.values()) {
      // Once the job has finished here, a late signal or stop has no process to reach.
      if (!finished && targets.contains(rank.number())) {
        rank.child.signal(signal);
      }
    }
    for (Start start : starting.values()) {
      if (targets.contains(start.number)) {
        start.signalLater(signal);
      }
    }
    if (signal == Signal.STOP || signal == Signal.CONT) {
      for (int number : unstarted) {
        if (targets.contains(number)) {
          suspended.set(number, signal == Signal.STOP);
        }
      }
    }
  }

  private void startSome() {
    while (starting.size() < MAX_STARTING && !unstarted.isEmpty()) {
      Start start = new Start(unstarted.remove(), inspector.holdsAtExec());
      starting.put(start.number, start);
      if (suspended.get(start.number)) {
        start.signalLater(Signal.STOP);
      }
      int pmiId = namespace.rankState(start.number).admit(new Services(start.number));
      launcher.start(start.number, pmiId, start.held, start);
    }
    if (starting.isEmpty()) {
      inputWriter.open();
      if (namespace.onHost().launch().parent().isPresent()
          && ranks.size() == namespace.plan().localRanks().length) {
        subtree.accept(new Message.Started(job));
      }
    }
  }

  private void add(RankProcess rank, boolean held) {
    int number = rank.number();
    ranks.put(number, rank);
    running++;
    if (held) {
      inspector.heldAtExec(rank);
    }

    if (spec.has(Feature.STATS)) {
      usage.put(number, rank.child.measure());
    }
    stdout.add(number, rank.child.output(StreamName.STDOUT), bytes -> {});
    stderr.add(number, rank.child.output(StreamName.STDERR), rank.stderrTail::add);
    if (launcher.input(number) == Processes.Input.PIPE) {
      inputWriter.add(rank.child.input());
    }
  }

  private void exited(int number, Exit exit) {
    RankProcess rank = requireNonNull(ranks.get(number));
    String host = namespace.placement().hostNameOf(number);
    rank.running = false;
    running--;
    if (launcher.input(number) == Processes.Input.PIPE) {
      rank.child.input().close();
    }
    rank.state.catchUp();
    stdout.catchUp(number);
    stderr.catchUp(number);
    Failure failure =
        exit.status() != 0
            ? new Failure.Exited(number, host, exit)
            : rank.state.isUnfinalized() ? new Failure.Unfinalized(number, host) : null;
    // The failure goes first, or a fence would report that the rank ended without entering it.
    if (failure != null) {
      reportFailure(rank, exit, failure);
    }
    rank.state.end();
    RankSet alone = RankSet.of(number);
    RankSet joined = rank.state.hasJoined() ? alone : RankSet.NONE;
    subtree.accept(new Message.Exited(job, Map.of(exit, alone), joined));
    checkAllEnded();
  }

  private void reportFailure(RankProcess rank, Exit exit, Failure failure) {
    boolean unfinished = !rank.state.hasJoined() || rank.state.isUnfinalized();
    if (spec.has(Feature.FAULT_TOLERANT) && unfinished) {
      reports.survived(failure);
    } else {
      reports.failed(failure);
    }
    if (spec.has(Feature.KEEP_GOING)) {
      rank.state.notifyOfDeath(exit);
    }
  }

  private void checkAllEnded() {
    if (running == 0 && unstarted.isEmpty() && starting.isEmpty()) {
      teardown.allReaped();
    }
  }

  private void finish() {
    finished = true;
    if (!usage.isEmpty()) {
      Map<Integer, ResourceUsage> used = new HashMap<>();
      usage.forEach((rank, measured) -> used.put(rank, measured.get()));
      subtree.accept(new Message.UsageReport(job, used));
    }
    launcher.tempDir().remove();
    subtree.accept(new Message.Finished(job, reports.earliestFailure(this::stderrTail)));
  }

  private List<String> stderrTail(int rank) {
    return ranks.containsKey(rank) ? ranks.get(rank).stderrTail.lines() : List.of();
  }

  /** One rank's start, while it is under way. */
  private final class Start implements Processes.Observer {
    final int number;
    final boolean held;
    final List<Consumer<RankProcess>> deferred = new ArrayList<>();

    Start(int number, boolean held) {
      this.number = number;
      this.held = held;
    }

    void signalLater(Signal signal) {
      deferred.add(rank -> rank.child.signal(signal));
    }

    @Override
    public void started(Processes.Child child) {
      RankProcess rank = new RankProcess(namespace.rankState(number), child);
      starting.remove(number);
      add(rank, held);
      deferred.forEach(action -> action.accept(rank));
      teardown.started(rank);
      startSome();
    }

    @Override
    public void failed(JobException cause) {
      starting.remove(number);
      unstarted.clear();
      reports.failed(RankLauncher.failure(cause, namespace.placement(), namespace.plan().host()));
      startSome();
      checkAllEnded();
    }

    @Override
    public void exited(Exit exit) {
      LocalJob.this.exited(number, exit);
    }
  }

  private final class Services implements RankServices {
    private final int rank;

    Services(int rank) {
      this.rank = rank;
    }

    @Override
    public void topology(TopologyForm form, Consumer<Optional<String>> answer) {
      topology.get(requireNonNull(ranks.get(rank)), form, answer);
    }

    @Override
    public void removeAtEnd(Storage.Cleanup cleanup) {
      launcher.tempDir().register(cleanup);
    }

    @Override
    public boolean print(StreamName stream, byte[] lines) {
      boolean toStdout = stream == StreamName.STDOUT || spec.streams().merged();
      return (toStdout ? stdout : stderr).insert(rank, lines);
    }

    @Override
    public boolean holds(Runnable resume) {
      Start start = starting.get(rank);
      if (start == null) {
        return inspector.holdInInit(rank, resume);
      }
      start.deferred.add(
          started -> {
            if (!inspector.holdInInit(rank, resume)) {
              resume.run();
            }
          });
      return true;
    }

    @Override
    public byte[] read(String name) throws JobException {
      String directory = spec.apps().get(namespace.placement().appOf(rank)).directory();
      return platform.storage().readNamed(name, directory);
    }
  }
}
