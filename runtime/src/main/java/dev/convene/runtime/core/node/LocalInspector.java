package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.RankGpu;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Answers inspection requests about one host's ranks, and holds those ranks for a debugger. */
final class LocalInspector {
  private static final Duration PLACE_LIMIT = Duration.ofSeconds(5);

  private final Namespace namespace;
  private final Map<Integer, RankProcess> ranks;
  private final Processes processes;
  private final JobReports reports;
  private final boolean onCallersHost;

  private final List<Runnable> resumptions = new ArrayList<>();
  private final Set<Integer> held = new HashSet<>();
  private boolean holding;

  LocalInspector(
      Namespace namespace,
      Map<Integer, RankProcess> ranks,
      Processes processes,
      JobReports reports,
      boolean onCallersHost) {
    this.onCallersHost = onCallersHost;
    this.namespace = namespace;
    this.ranks = ranks;
    this.processes = processes;
    this.reports = reports;
    JobSpec spec = namespace.spec();

    holding = spec.has(Feature.HOLD_AT_EXEC) || spec.has(Feature.HOLD_IN_INIT);
    reports.mute(holding);
  }

  /** Whether a rank that starts now is to be stopped before its program's first instruction. */
  boolean holdsAtExec(int rank) {
    return holdsAtExec() && !namespace.onHost().launch().isDaemon(rank);
  }

  private boolean holdsAtExec() {
    return holding && namespace.spec().has(Feature.HOLD_AT_EXEC);
  }

  /** A rank has been started with a hold. A release may have crossed its start. */
  void heldAtExec(RankProcess rank) {
    if (holding) {
      announce(rank, "before its first instruction");
      resumptions.add(() -> rank.child.signal(Signal.CONT));
    } else {
      rank.child.signal(Signal.CONT);
    }
  }

  /**
   * Holds a rank that has just joined, if the job is held in MPI_Init. Returns whether it is held.
   */
  boolean holdInInit(int rank, Runnable resume) {
    if (!holding || holdsAtExec() || namespace.onHost().launch().isDaemon(rank)) {
      held.remove(rank);
      return false;
    }
    announce(requireNonNull(ranks.get(rank)), "in MPI_Init");
    return resumptions.add(resume);
  }

  void run(InspectRequest request, Consumer<Inspection> done) {
    switch (request) {
      case InspectRequest.Feed feed -> {
        if (namespace.plan().isHere(feed.rank())) {
          feed(feed, done);
        }
      }
      case InspectRequest.Release _ -> done.accept(release());
      case InspectRequest.States _,
          InspectRequest.Silent _,
          InspectRequest.Samples _,
          InspectRequest.Stacks _ ->
          processes.inspect(states(), request, inspection -> done.accept(completed(inspection)));
    }
  }

  /** Answers with a rank's place, if it runs an MPI library and its stack can be taken. */
  void placeInMpi(int rank, Consumer<Optional<Inspection.Place>> answer) {
    processes.inspect(
        states().stream().filter(each -> each.rank() == rank).toList(),
        new InspectRequest.Stacks(PLACE_LIMIT, InspectRequest.Detail.MPI_PLACE),
        found ->
            answer.accept(found.ranks().getFirst().place().filter(at -> at.problem().isEmpty())));
  }

  /**
   * Marks the held ranks, and quotes those that are finalizing. A rank that was held at exec counts
   * only while it is stopped, since anyone can send it SIGCONT.
   */
  private Inspection completed(Inspection inspection) {
    return new Inspection(
        inspection.ranks().stream()
            .map(rank -> isStillHeld(rank) ? rank.with(rank.pid(), Inspection.State.HELD) : rank)
            .map(rank -> rank.isFinalizing() ? rank.withStderr(stderrTail(rank.rank())) : rank)
            .toList(),
        inspection.hosts(),
        inspection.problems());
  }

  private List<String> stderrTail(int rank) {
    return requireNonNull(ranks.get(rank)).stderrTail.lines();
  }

  private boolean isStillHeld(Inspection.Rank rank) {
    return held.contains(rank.rank())
        && rank.isAlive()
        && (!holdsAtExec() || rank.state() == Inspection.State.STOPPED);
  }

  private void announce(RankProcess rank, String where) {
    if (held.add(rank.number())) {
      rank.child.findProgram(pid -> announce(rank.number(), pid, where));
    }
  }

  private void announce(int rank, int pid, String where) {
    String host = namespace.placement().hostNameOf(rank);
    String who = "rank " + rank + " on " + host + ", pid " + pid;
    String attach = (onCallersHost ? "" : "ssh -t " + host + " ") + "gdb -p " + pid;
    reports.notice(NoticeLevel.REQUESTED, who + ", is held " + where + ": " + attach);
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
    String name = "rank " + feed.rank();
    RankProcess rank = ranks.get(feed.rank());
    if (rank == null || !rank.running) {
      done.accept(Inspection.problem(name + " is not running"));
      return;
    }
    rank.child.reopenInput(stdin -> write(feed, stdin.orElse(null), done));
  }

  private static void write(
      InspectRequest.Feed feed, @Nullable Sink stdin, Consumer<Inspection> done) {
    String name = "rank " + feed.rank();
    if (stdin == null) {
      String advice = "--stdin " + feed.rank() + ", detached or with a pipe as input";
      done.accept(
          Inspection.problem(name + " has no pipe for stdin; start its job with " + advice));
      return;
    }
    stdin.write(
        feed.bytes(),
        taken -> {
          stdin.close();
          done.accept(
              taken ? Inspection.EMPTY : Inspection.problem(name + " has closed its stdin"));
        });
  }

  private List<Inspection.Rank> states() {
    List<Inspection.Rank> states = new ArrayList<>();
    for (int number : namespace.plan().localRanks()) {
      RankProcess rank = ranks.get(number);
      String host = namespace.placement().hostNameOf(number);
      int pid = rank == null ? 0 : rank.child.pid();
      String waitsFor = rank == null ? "" : rank.state.waitsFor();
      List<RankGpu> gpus = new ArrayList<>();
      namespace
          .plan()
          .gpusOf(number)
          .forEach(gpu -> gpus.add(new RankGpu(gpu, RankGpu.Load.UNKNOWN)));
      states.add(new Inspection.Rank(number, host, pid, state(rank), waitsFor).withGpus(gpus));
    }
    return states;
  }

  private Inspection.State state(@Nullable RankProcess rank) {
    if (rank == null || !rank.running) {
      return rank == null ? Inspection.State.PENDING : Inspection.State.ENDED;
    }
    return !rank.state.hasJoined()
        ? Inspection.State.STARTED
        : rank.state.isUnfinalized() ? Inspection.State.JOINED : Inspection.State.FINALIZED;
  }
}
