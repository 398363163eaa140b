package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.exchange.Member;
import dev.convene.runtime.exchange.Namespace;
import dev.convene.runtime.exchange.Warden;
import dev.convene.runtime.inspect.Usage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.platform.Processes;
import dev.convene.runtime.platform.Storage;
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

  private final Launching launching;
  private final int job;
  private final Clock clock;
  private final Namespace namespace;
  private final Reports reports;
  private final Consumer<Message.Report> branch;
  private final Deque<Integer> unstarted = new ArrayDeque<>();
  private final Map<Integer, Rank> ranks = new LinkedHashMap<>();
  private final Relay stdout;
  private final Relay stderr;
  private final Feed feed;
  private final Teardown teardown;
  private final Examiner examiner;
  private final Map<Integer, Supplier<Usage>> usage = new HashMap<>();
  private int running;
  private boolean finished;

  LocalJob(
      Launching launching,
      Clock clock,
      Namespace namespace,
      Reports reports,
      Consumer<Message.Report> branch) {
    this.launching = launching;
    this.job = launching.job();
    this.clock = clock;
    this.namespace = namespace;
    this.reports = reports;
    this.branch = branch;
    JobSpec spec = launching.spec();
    examiner = new Examiner(namespace, ranks, launching.processes(), reports);
    Consumer<Output> wrote = output -> branch.accept(new Message.Wrote(job, output));
    stdout = new Relay(StreamName.STDOUT, spec.streams(), clock, wrote);
    stderr = new Relay(StreamName.STDERR, spec.streams(), clock, wrote);
    feed = new Feed(wantsMore -> branch.accept(new Message.Fed(job, wantsMore)));
    teardown =
        new Teardown(
            ranks.values(),
            List.of(stdout, stderr),
            spec.patience().grace(),
            clock,
            reports,
            this::finish);
    for (int rank : namespace.roster().localRanks()) {
      unstarted.add(rank);
    }
    clock.soon(this::startSome);
  }

  // No switch on types: linking one takes milliseconds, and every job passes here.
  void receive(Message.Down order) {
    if (order instanceof Message.Credit credit) {
      (credit.stream() == StreamName.STDOUT ? stdout : stderr).credit(credit.bytes());
    } else if (order instanceof Message.Look look) {
      int host = namespace.roster().host();
      examiner.run(
          look.errand(),
          survey -> branch.accept(new Message.Found(job, look.ticket(), host, survey)));
    } else if (order instanceof Message.Input input) {
      feed.offer(input.bytes());
    } else if (order instanceof Message.Forward forward && !finished) {
      ranks.values().stream()
          .filter(rank -> forward.ranks().contains(rank.number()))
          .forEach(rank -> rank.child.signal(forward.signal()));
    } else if (order instanceof Message.Stop stop && !finished) {
      unstarted.clear();
      teardown.stop(stop.signal());
      checkAllEnded();
    }
  }

  private void startSome() {
    for (int started = 0; started < STARTS_PER_TURN && !unstarted.isEmpty(); started++) {
      try {
        start(namespace.member(unstarted.remove()));
      } catch (JobException e) {
        unstarted.clear();
        reports.failed(launching.failure(e));
        checkAllEnded();
      }
    }
    if (unstarted.isEmpty()) {
      feed.open();
      if (namespace.roster().launch().parent().isPresent()
          && ranks.size() == namespace.roster().localRanks().length) {
        branch.accept(new Message.Started(job));
      }
    } else {
      clock.after(Duration.ZERO, this::startSome);
    }
  }

  private void start(Member member) throws JobException {
    int number = member.rank();
    Rank rank =
        new Rank(
            member,
            launching.start(
                member,
                new Keeper(number),
                examiner.holdsAtExec(),
                exit -> exited(requireNonNull(ranks.get(number)), exit)));
    ranks.put(number, rank);
    running++;
    if (examiner.holdsAtExec()) {
      examiner.heldAtExec(rank);
    }
    if (launching.spec().has(Feature.STATS)) {
      usage.put(number, rank.child.measure());
    }
    stdout.add(number, rank.child.output(StreamName.STDOUT), bytes -> {});
    stderr.add(number, rank.child.output(StreamName.STDERR), rank.lastWords::add);
    if (launching.input(number) == Processes.Input.PIPE) {
      feed.add(rank.child.input());
    }
  }

  private void exited(Rank rank, Exit exit) {
    int number = rank.number();
    String host = namespace.placement().hostNameOf(number);
    rank.running = false;
    running--;
    if (launching.input(number) == Processes.Input.PIPE) {
      rank.child.input().close();
    }
    rank.member.catchUp();
    stdout.catchUp(number);
    stderr.catchUp(number);
    Failure failure =
        exit.status() != 0
            ? new Failure.Exited(number, host, exit)
            : rank.member.isUnfinalized() ? new Failure.Unfinalized(number, host) : null;
    // Before the fences hear of it, or they would call it a deserter.
    if (failure != null) {
      judge(rank, exit, failure);
    }
    rank.member.end();
    RankSet alone = RankSet.of(number);
    branch.accept(
        new Message.Exited(
            job, Map.of(exit, alone), rank.member.hasJoined() ? alone : RankSet.NONE));
    checkAllEnded();
  }

  private void judge(Rank rank, Exit exit, Failure failure) {
    boolean casualty = !rank.member.hasJoined() || rank.member.isUnfinalized();
    if (launching.spec().has(Feature.FAULT_TOLERANT) && casualty) {
      reports.survived(failure);
    } else {
      reports.failed(failure);
    }
    if (launching.spec().has(Feature.KEEP_GOING)) {
      rank.member.mourn(exit);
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
      Map<Integer, Usage> used = new HashMap<>();
      usage.forEach((rank, measured) -> used.put(rank, measured.get()));
      branch.accept(new Message.Used(job, used));
    }
    launching.scratch().remove();
    branch.accept(
        new Message.Finished(
            job,
            reports.verdict(
                rank -> ranks.containsKey(rank) ? ranks.get(rank).lastWords.lines() : List.of())));
  }

  private final class Keeper implements Warden {
    private final int rank;

    Keeper(int rank) {
      this.rank = rank;
    }

    @Override
    public void removeAtEnd(Storage.Litter litter) {
      launching.scratch().adopt(litter);
    }

    @Override
    public boolean print(StreamName stream, byte[] lines) {
      return (stream == StreamName.STDOUT || launching.spec().streams().merged() ? stdout : stderr)
          .insert(rank, lines);
    }

    @Override
    public boolean holds(Runnable resume) {
      return examiner.park(rank, resume);
    }

    @Override
    public byte[] read(String name) throws JobException {
      return launching.read(rank, name);
    }
  }
}
