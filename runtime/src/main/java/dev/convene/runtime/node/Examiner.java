package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.exchange.Namespace;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.platform.Processes;
import dev.convene.runtime.platform.Sink;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Does errands for those who look into a job, and holds its ranks for debuggers, on one host. */
final class Examiner {
  private final Namespace namespace;
  private final Map<Integer, Rank> ranks;
  private final Processes processes;
  private final Reports reports;
  private final boolean remote;
  private final List<Runnable> parked = new ArrayList<>();
  private final Set<Integer> held = new HashSet<>();
  private boolean holding;

  Examiner(Namespace namespace, Map<Integer, Rank> ranks, Processes processes, Reports reports) {
    this.namespace = namespace;
    this.ranks = ranks;
    this.processes = processes;
    this.reports = reports;
    JobSpec spec = namespace.roster().launch().spec();
    remote = namespace.placement().node(namespace.roster().host()) != Tree.ROOT;
    holding = spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT);
    reports.hush(holding);
  }

  /** Whether a rank that starts now is to be stopped before its program's first instruction. */
  boolean holdsAtExec() {
    return holding && namespace.roster().launch().spec().has(Feature.HOLD_AT_EXEC);
  }

  void heldAtExec(Rank rank) {
    announce(rank, "before its first instruction");
    parked.add(() -> rank.child.signal(Signal.CONT));
  }

  /** Keeps a rank that has just joined from being served, if the job is held in MPI_Init. */
  boolean park(int rank, Runnable resume) {
    if (!holding || holdsAtExec()) {
      held.remove(rank);
      return false;
    }
    announce(requireNonNull(ranks.get(rank)), "in MPI_Init");
    return parked.add(resume);
  }

  void run(Errand errand, Consumer<Survey> done) {
    switch (errand) {
      case Errand.Feed feed -> {
        if (namespace.roster().isHere(feed.rank())) {
          feed(feed, done);
        }
      }
      case Errand.Release _ -> done.accept(release());
      case Errand.States _, Errand.Samples _, Errand.Stacks _ ->
          processes.examine(states(), errand, survey -> done.accept(withHolds(survey)));
    }
  }

  /** Anybody can continue a rank that was held at its exec, so that is held only while stopped. */
  private Survey withHolds(Survey survey) {
    return new Survey(
        survey.ranks().stream()
            .map(rank -> isStillHeld(rank) ? rank.with(rank.pid(), Survey.State.HELD) : rank)
            .toList(),
        survey.hosts(),
        survey.problems());
  }

  private boolean isStillHeld(Survey.Rank rank) {
    return held.contains(rank.rank())
        && rank.isAlive()
        && (!holdsAtExec() || rank.state() == Survey.State.STOPPED);
  }

  private void announce(Rank rank, String where) {
    String host = namespace.placement().hostNameOf(rank.number());
    int pid = rank.child.programPid();
    if (held.add(rank.number())) {
      reports.say(
          Message.Tone.ANSWER,
          "rank "
              + rank.number()
              + " on "
              + host
              + ", pid "
              + pid
              + ", is held "
              + where
              + ": "
              + (remote ? "ssh -t " + host + " " : "")
              + "gdb -p "
              + pid);
    }
  }

  private Survey release() {
    List<Survey.Rank> freed = holding ? states() : List.of();
    holding = false;
    reports.hush(false);
    held.clear();
    List<Runnable> resumptions = List.copyOf(parked);
    parked.clear();
    resumptions.forEach(Runnable::run);
    return new Survey(freed, Map.of(), List.of());
  }

  private void feed(Errand.Feed feed, Consumer<Survey> done) {
    Rank rank = ranks.get(feed.rank());
    Sink stdin = rank == null || !rank.running ? null : rank.child.sideInput().orElse(null);
    if (stdin == null) {
      done.accept(
          Survey.problem(
              "rank "
                  + feed.rank()
                  + (rank == null || !rank.running
                      ? " is not running"
                      : " has no pipe for stdin; start its job with --stdin "
                          + feed.rank()
                          + ", detached or with a pipe as input")));
    } else {
      stdin.write(
          feed.bytes(),
          taken -> {
            stdin.close();
            done.accept(
                taken
                    ? Survey.EMPTY
                    : Survey.problem("rank " + feed.rank() + " has closed its stdin"));
          });
    }
  }

  private List<Survey.Rank> states() {
    List<Survey.Rank> states = new ArrayList<>();
    for (int number : namespace.roster().localRanks()) {
      Rank rank = ranks.get(number);
      String waitsFor = rank == null ? "" : rank.member.waitsFor();
      states.add(
          new Survey.Rank(
              number,
              namespace.placement().hostNameOf(number),
              rank == null ? 0 : rank.child.pid(),
              state(rank),
              waitsFor,
              Optional.empty(),
              Optional.empty()));
    }
    return states;
  }

  private Survey.State state(@Nullable Rank rank) {
    if (rank == null || !rank.running) {
      return rank == null ? Survey.State.PENDING : Survey.State.ENDED;
    }
    return !rank.member.hasJoined()
        ? Survey.State.STARTED
        : rank.member.isUnfinalized() ? Survey.State.JOINED : Survey.State.FINALIZED;
  }
}
