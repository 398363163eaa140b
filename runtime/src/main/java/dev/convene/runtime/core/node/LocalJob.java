package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.RankServices;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One job's share of a host: it starts the ranks, judges how each ends, and is finished when every
 * rank is reaped, their groups are gone and their output is drained.
 */
final class LocalJob {
  /**
   * Ranks are started a few at a time, so that a failure or a Ctrl-C is heard during a large
   * launch.
   */
  private static final int STARTS_PER_TURN = 8;

  private final RankLauncher launcher;
  private final int job;
  private final Clock clock;
  private final Namespace namespace;
  private final JobReports reports;
  private final Consumer<Message.Report> subtree;
  private final Deque<Integer> unstarted = new ArrayDeque<>();
  private final Map<Integer, RankProcess> ranks = new LinkedHashMap<>();
  private final OutputReader stdout;
  private final OutputReader stderr;
  private final InputWriter inputWriter;
  private final Teardown teardown;
  private final LocalInspector inspector;
  private final Map<Integer, Supplier<ResourceUsage>> usage = new HashMap<>();
  private int running;
  private boolean finished;

  LocalJob(
      RankLauncher launcher,
      Clock clock,
      Namespace namespace,
      JobReports reports,
      Consumer<Message.Report> subtree) {
    this.launcher = launcher;
    this.job = launcher.job();
    this.clock = clock;
    this.namespace = namespace;
    this.reports = reports;
    this.subtree = subtree;
    JobSpec spec = launcher.spec();
    inspector = new LocalInspector(namespace, ranks, launcher.processes(), reports);
    Consumer<Output> wrote = output -> subtree.accept(new Message.Wrote(job, output));
    stdout = new OutputReader(StreamName.STDOUT, spec.streams(), clock, wrote);
    stderr = new OutputReader(StreamName.STDERR, spec.streams(), clock, wrote);
    inputWriter =
        new InputWriter(wantsMore -> subtree.accept(new Message.InputTaken(job, wantsMore)));
    teardown =
        new Teardown(
            ranks.values(),
            List.of(stdout, stderr),
            spec.patience().grace(),
            clock,
            reports,
            this::finish);
    for (int rank : namespace.onHost().localRanks()) {
      unstarted.add(rank);
    }
    clock.soon(this::startSome);
  }

  // No switch on types: linking one takes milliseconds, and every job passes here.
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
    } else if (message instanceof Message.SendSignal send && !finished) {
      ranks.values().stream()
          .filter(rank -> send.ranks().contains(rank.number()))
          .forEach(rank -> rank.child.signal(send.signal()));
    } else if (message instanceof Message.Stop stop && !finished) {
      unstarted.clear();
      teardown.stop(stop.signal());
      checkAllEnded();
    }
  }

  private void startSome() {
    for (int started = 0; started < STARTS_PER_TURN && !unstarted.isEmpty(); started++) {
      try {
        start(namespace.rankState(unstarted.remove()));
      } catch (JobException e) {
        unstarted.clear();
        reports.failed(launcher.failure(e));
        checkAllEnded();
      }
    }
    if (unstarted.isEmpty()) {
      inputWriter.open();
      if (namespace.onHost().launch().parent().isPresent()
          && ranks.size() == namespace.onHost().localRanks().length) {
        subtree.accept(new Message.Started(job));
      }
    } else {
      clock.after(Duration.ZERO, this::startSome);
    }
  }

  private void start(RankState rankState) throws JobException {
    int number = rankState.rank();
    RankProcess rank =
        new RankProcess(
            rankState,
            launcher.start(
                rankState,
                new Services(number),
                inspector.holdsAtExec(),
                exit -> exited(requireNonNull(ranks.get(number)), exit)));
    ranks.put(number, rank);
    running++;
    if (inspector.holdsAtExec()) {
      inspector.heldAtExec(rank);
    }
    if (launcher.spec().has(Feature.STATS)) {
      usage.put(number, rank.child.measure());
    }
    stdout.add(number, rank.child.output(StreamName.STDOUT), bytes -> {});
    stderr.add(number, rank.child.output(StreamName.STDERR), rank.stderrTail::add);
    if (launcher.input(number) == Processes.Input.PIPE) {
      inputWriter.add(rank.child.input());
    }
  }

  private void exited(RankProcess rank, Exit exit) {
    int number = rank.number();
    String host = namespace.placement().hostNameOf(number);
    rank.running = false;
    running--;
    if (launcher.input(number) == Processes.Input.PIPE) {
      rank.child.input().close();
    }
    rank.rankState.catchUp();
    stdout.catchUp(number);
    stderr.catchUp(number);
    Failure failure =
        exit.status() != 0
            ? new Failure.Exited(number, host, exit)
            : rank.rankState.isUnfinalized() ? new Failure.Unfinalized(number, host) : null;
    // Before the fences hear of it, or they would call it a deserter.
    if (failure != null) {
      reportFailure(rank, exit, failure);
    }
    rank.rankState.end();
    RankSet alone = RankSet.of(number);
    subtree.accept(
        new Message.Exited(
            job, Map.of(exit, alone), rank.rankState.hasJoined() ? alone : RankSet.NONE));
    checkAllEnded();
  }

  private void reportFailure(RankProcess rank, Exit exit, Failure failure) {
    boolean unfinished = !rank.rankState.hasJoined() || rank.rankState.isUnfinalized();
    if (launcher.spec().has(Feature.FAULT_TOLERANT) && unfinished) {
      reports.survived(failure);
    } else {
      reports.failed(failure);
    }
    if (launcher.spec().has(Feature.KEEP_GOING)) {
      rank.rankState.notifyOfDeath(exit);
    }
  }

  private void checkAllEnded() {
    if (running == 0 && unstarted.isEmpty()) {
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
    launcher.scratch().remove();
    subtree.accept(
        new Message.Finished(
            job,
            reports.earliestFailure(
                rank -> ranks.containsKey(rank) ? ranks.get(rank).stderrTail.lines() : List.of())));
  }

  private final class Services implements RankServices {
    private final int rank;

    Services(int rank) {
      this.rank = rank;
    }

    @Override
    public void removeAtEnd(Storage.Cleanup cleanup) {
      launcher.scratch().register(cleanup);
    }

    @Override
    public boolean print(StreamName stream, byte[] lines) {
      return (stream == StreamName.STDOUT || launcher.spec().streams().merged() ? stdout : stderr)
          .insert(rank, lines);
    }

    @Override
    public boolean holds(Runnable resume) {
      return inspector.holdInInit(rank, resume);
    }

    @Override
    public byte[] read(String name) throws JobException {
      return launcher.read(rank, name);
    }
  }
}
