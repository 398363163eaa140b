package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.exchange.Exchange;
import dev.convene.runtime.exchange.Member;
import dev.convene.runtime.exchange.Namespace;
import dev.convene.runtime.exchange.Roster;
import dev.convene.runtime.exchange.Supervisor;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.platform.Storage;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One job's share of a host: it starts the ranks, judges how each ends, and is finished when every
 * rank is reaped, their groups are gone and their output is drained.
 */
final class LocalJob implements Supervisor {
  /**
   * Ranks are started a few at a time, so that a failure or a Ctrl-C is heard during a large
   * launch.
   */
  private static final int STARTS_PER_TURN = 8;

  private final Launching launching;
  private final Clock clock;
  private final Reports reports;
  private final Runnable gone;
  private final Namespace namespace;
  private final String host;
  private final Deque<Integer> unstarted = new ArrayDeque<>();
  private final Map<Integer, Rank> ranks = new LinkedHashMap<>();
  private final Relay stdout;
  private final Relay stderr;
  private final Teardown teardown;
  private int running;
  private boolean failed;
  private @Nullable Rank culprit;

  LocalJob(Launching launching, Clock clock, Exchange exchange, Reports reports, Runnable gone) {
    this.launching = launching;
    this.clock = clock;
    this.reports = reports;
    this.gone = gone;
    Roster roster = launching.roster();
    JobSpec spec = launching.spec();
    host = roster.placement().hosts().get(roster.host());
    namespace = exchange.open(roster, spec.patience().stallAfter(), this);
    stdout = new Relay(StreamName.STDOUT, spec.streams(), clock, reports::wrote);
    stderr = new Relay(StreamName.STDERR, spec.streams(), clock, reports::wrote);
    teardown =
        new Teardown(
            ranks.values(),
            List.of(stdout, stderr),
            spec.patience().grace(),
            clock,
            reports,
            this::finish);
    for (int rank : roster.placement().ranksOn(roster.host())) {
      unstarted.add(rank);
    }
    clock.soon(this::startSome);
  }

  void signal(Signal signal) {
    ranks.values().forEach(rank -> rank.child.signal(signal));
  }

  void stop(Signal signal) {
    unstarted.clear();
    teardown.stop(signal);
    checkAllEnded();
  }

  void credit(StreamName stream, int bytes) {
    (stream == StreamName.STDOUT ? stdout : stderr).credit(bytes);
  }

  @Override
  public void aborted(int rank, int code, String reason) {
    requireNonNull(ranks.get(rank)).leaving = true;
    fail(rank, new Failure.Aborted(rank, host, code, reason));
  }

  @Override
  public void deserted(int rank, boolean joined, RankSet waiting) {
    fail(rank, new Failure.Deserted(rank, host, joined, waiting));
  }

  @Override
  public void refused(int rank, String reason) {
    fail(rank, new Failure.Unable("cannot serve rank " + rank + " on " + host + ": " + reason));
  }

  @Override
  public void adopt(Storage.Litter litter) {
    launching.scratch().adopt(litter);
  }

  @Override
  public void notice(String text) {
    if (!failed && !teardown.isStopping()) {
      reports.notice(text);
    }
  }

  private void startSome() {
    for (int started = 0; started < STARTS_PER_TURN && !unstarted.isEmpty(); started++) {
      int number = unstarted.remove();
      try {
        start(namespace.member(number));
      } catch (JobException e) {
        unstarted.clear();
        fail(number, e.failure());
        checkAllEnded();
      }
    }
    if (!unstarted.isEmpty()) {
      clock.after(Duration.ZERO, this::startSome);
    }
  }

  private void start(Member member) throws JobException {
    int number = member.rank();
    Rank rank =
        new Rank(
            member,
            launching.start(member, exit -> exited(requireNonNull(ranks.get(number)), exit)));
    ranks.put(number, rank);
    running++;
    stdout.add(number, rank.child.output(StreamName.STDOUT), bytes -> {});
    stderr.add(number, rank.child.output(StreamName.STDERR), rank.lastWords::add);
  }

  private void exited(Rank rank, Exit exit) {
    int number = rank.number();
    rank.running = false;
    running--;
    rank.member.catchUp();
    reports.exited(number, exit);
    if (exit.status() != 0) {
      fail(number, new Failure.Exited(number, host, exit));
    } else if (rank.member.isUnfinalized()) {
      fail(number, new Failure.Unfinalized(number, host));
    }
    rank.member.end();
    checkAllEnded();
  }

  /** Reports the first failure. The Head decides what follows from it. */
  private void fail(int rank, Failure failure) {
    if (!failed && !teardown.isStopping()) {
      failed = true;
      culprit = ranks.get(rank);
      reports.failed(failure);
    }
  }

  private void checkAllEnded() {
    if (running == 0 && unstarted.isEmpty()) {
      teardown.allReaped();
    }
  }

  private void finish() {
    namespace.close();
    launching.scratch().remove();
    gone.run();
    reports.finished(culprit == null ? List.of() : culprit.lastWords.lines());
  }
}
