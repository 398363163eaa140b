package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Does errands for those who look into a job, and holds its ranks for debuggers, on one host. */
final class LocalInspector {
  private final Namespace namespace;
  private final Map<Integer, RankProcess> ranks;
  private final Processes processes;
  private final JobReports reports;
  private final boolean remote;
  private final List<Runnable> resumptions = new ArrayList<>();
  private final Set<Integer> held = new HashSet<>();
  private boolean holding;

  LocalInspector(
      Namespace namespace,
      Map<Integer, RankProcess> ranks,
      Processes processes,
      JobReports reports) {
    this.namespace = namespace;
    this.ranks = ranks;
    this.processes = processes;
    this.reports = reports;
    JobSpec spec = namespace.onHost().launch().spec();
    remote = namespace.placement().node(namespace.onHost().host()) != Tree.ROOT;
    holding = spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT);
    reports.mute(holding);
  }

  /** Whether a rank that starts now is to be stopped before its program's first instruction. */
  boolean holdsAtExec() {
    return holding && namespace.onHost().launch().spec().has(Feature.HOLD_AT_EXEC);
  }

  void heldAtExec(RankProcess rank) {
    announce(rank, "before its first instruction");
    resumptions.add(() -> rank.child.signal(Signal.CONT));
  }

  /** Keeps a rank that has just joined from being served, if the job is held in MPI_Init. */
  boolean holdInInit(int rank, Runnable resume) {
    if (!holding || holdsAtExec()) {
      held.remove(rank);
      return false;
    }
    announce(requireNonNull(ranks.get(rank)), "in MPI_Init");
    return resumptions.add(resume);
  }

  void run(InspectRequest request, Consumer<Inspection> done) {
    switch (request) {
      case InspectRequest.Feed feed -> {
        if (namespace.onHost().isHere(feed.rank())) {
          feed(feed, done);
        }
      }
      case InspectRequest.Release _ -> done.accept(release());
      case InspectRequest.States _, InspectRequest.Samples _, InspectRequest.Stacks _ ->
          processes.inspect(states(), request, inspection -> done.accept(withHolds(inspection)));
    }
  }

  /** Anybody can continue a rank that was held at its exec, so that is held only while stopped. */
  private Inspection withHolds(Inspection inspection) {
    return new Inspection(
        inspection.ranks().stream()
            .map(rank -> isStillHeld(rank) ? rank.with(rank.pid(), Inspection.State.HELD) : rank)
            .toList(),
        inspection.hosts(),
        inspection.problems());
  }

  private boolean isStillHeld(Inspection.Rank rank) {
    return held.contains(rank.rank())
        && rank.isAlive()
        && (!holdsAtExec() || rank.state() == Inspection.State.STOPPED);
  }

  private void announce(RankProcess rank, String where) {
    String host = namespace.placement().hostNameOf(rank.number());
    int pid = rank.child.programPid();
    if (held.add(rank.number())) {
      reports.notice(
          Message.NoticeLevel.REQUESTED,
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

  private Inspection release() {
    List<Inspection.Rank> freed = holding ? states() : List.of();
    holding = false;
    reports.mute(false);
    held.clear();
    List<Runnable> due = List.copyOf(resumptions);
    resumptions.clear();
    due.forEach(Runnable::run);
    return new Inspection(freed, Map.of(), List.of());
  }

  private void feed(InspectRequest.Feed feed, Consumer<Inspection> done) {
    RankProcess rank = ranks.get(feed.rank());
    Sink stdin = rank == null || !rank.running ? null : rank.child.reopenInput().orElse(null);
    if (stdin == null) {
      done.accept(
          Inspection.problem(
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
                    ? Inspection.EMPTY
                    : Inspection.problem("rank " + feed.rank() + " has closed its stdin"));
          });
    }
  }

  private List<Inspection.Rank> states() {
    List<Inspection.Rank> states = new ArrayList<>();
    for (int number : namespace.onHost().localRanks()) {
      RankProcess rank = ranks.get(number);
      String waitsFor = rank == null ? "" : rank.rankState.waitsFor();
      states.add(
          new Inspection.Rank(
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

  private Inspection.State state(@Nullable RankProcess rank) {
    if (rank == null || !rank.running) {
      return rank == null ? Inspection.State.PENDING : Inspection.State.ENDED;
    }
    return !rank.rankState.hasJoined()
        ? Inspection.State.STARTED
        : rank.rankState.isUnfinalized() ? Inspection.State.JOINED : Inspection.State.FINALIZED;
  }
}
