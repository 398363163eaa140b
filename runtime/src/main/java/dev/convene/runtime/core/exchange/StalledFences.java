package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.EarlyFinalize;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.Participants;
import dev.convene.runtime.job.RankSet;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;

/**
 * Finds out which ranks are missing from a fence that has stalled, and tells the user once. No Node
 * knows that by itself, since an {@code Arrive} speaks for a whole subtree. So the fence's top Node
 * polls each host.
 *
 * <p>MPI_Finalize begins with a fence, and no protocol tells that from another. So if all ranks
 * have joined, the stack of one waiting rank is taken before the user is told.
 */
final class StalledFences {
  private static final class Count {
    final Set<Integer> unanswered = new HashSet<>();
    final Map<String, BitSet> missing = new HashMap<>();
    final Map<String, BitSet> unjoined = new HashMap<>();
    final Map<String, BitSet> withStderr = new HashMap<>();
  }

  private final Exchange exchange;
  private final Map<Participants, Count> counts = new HashMap<>();

  StalledFences(Exchange exchange) {
    this.exchange = exchange;
  }

  void start(Participants participants) {
    if (counts.containsKey(participants)) {
      return;
    }
    Count count = new Count();
    counts.put(participants, count);
    for (Namespace job : jobs(participants)) {
      job.placement().hostsOf(ranks(participants, job)).stream()
          .map(job.placement()::node)
          .forEach(count.unanswered::add);
    }
    List.copyOf(count.unanswered)
        .forEach(node -> exchange.router().send(node, new ExchangeMessage.Poll(participants)));
  }

  void answer(int asker, Participants participants) {
    Optional<Fence> fence = exchange.fences().oldest(participants);
    Map<String, RankSet> missing = new HashMap<>();
    Map<String, RankSet> unjoined = new HashMap<>();
    Map<String, RankSet> withStderr = new HashMap<>();
    for (Namespace job : jobs(participants)) {
      RankSet ranks = ranks(participants, job);
      Predicate<RankState> absent =
          state ->
              ranks.contains(state.rank()) && (fence.isEmpty() || fence.get().isMissing(state));
      missing.put(job.name(), job.localRanks(absent));
      unjoined.put(job.name(), job.localRanks(absent.and(state -> !state.hasJoined())));
      withStderr.put(
          job.name(),
          job.localRanks(
              absent
                  .negate()
                  .and(state -> ranks.contains(state.rank()))
                  .and(state -> !state.services().stderrTail().isEmpty())));
    }
    exchange
        .router()
        .send(asker, new ExchangeMessage.Absent(participants, missing, unjoined, withStderr));
  }

  void add(int node, ExchangeMessage.Absent absent) {
    Count count = counts.get(absent.participants());
    if (count != null && count.unanswered.remove(node)) {
      absent.missing().forEach((job, ranks) -> ranks.addTo(of(count.missing, job)));
      absent.unjoined().forEach((job, ranks) -> ranks.addTo(of(count.unjoined, job)));
      absent.withStderr().forEach((job, ranks) -> ranks.addTo(of(count.withStderr, job)));
      if (count.unanswered.isEmpty()) {
        report(absent.participants(), count);
      }
    }
  }

  void explain(ExchangeMessage.ExplainStall stall) {
    Optional<Fence> fence = exchange.fences().oldest(stall.participants());
    if (fence.isEmpty()) {
      return;
    }
    RankState state = jobs(stall.participants()).getFirst().rankState(stall.rank());
    state
        .services()
        .placeInMpi(
            place -> {
              // The fence may have ended while the stack was taken.
              if (fence.equals(exchange.fences().oldest(stall.participants()))) {
                report(stall, state, place);
              }
            });
  }

  void forget(Participants participants) {
    counts.remove(participants);
  }

  void close(Namespace job) {
    counts.keySet().removeIf(participants -> participants.ranks().containsKey(job.name()));
  }

  private void report(Participants participants, Count count) {
    List<Namespace> jobs = jobs(participants);
    for (Namespace waiter : jobs) {
      BitSet present = ranks(participants, waiter).toBitSet();
      present.andNot(of(count.missing, waiter.name()));
      StringJoiner awaited = new StringJoiner(" and ");
      for (Namespace job : jobs) {
        RankSet missing = RankSet.of(of(count.missing, job.name()));
        if (!missing.isEmpty()) {
          awaited.add(
              (job == waiter ? "" : "another job's ")
                  + job.describe(missing, RankSet.of(of(count.unjoined, job.name()))));
        }
      }
      if (!present.isEmpty() && awaited.length() > 0) {
        String name = waiter.name();
        if (jobs.size() == 1
            && participants.purpose().isEmpty()
            && of(count.unjoined, name).isEmpty()) {
          BitSet withStderr = of(count.withStderr, name);
          int rank = (withStderr.isEmpty() ? present : withStderr).nextSetBit(0);
          var stall =
              new ExchangeMessage.ExplainStall(
                  participants, rank, RankSet.of(present), RankSet.of(of(count.missing, name)));
          exchange.router().send(waiter.placement().nodeOf(rank), stall);
        } else {
          waiter.reportStall(RankSet.of(present), "in a fence for " + awaited);
        }
        return;
      }
    }
    // The fence ended while the poll was under way.
    forget(participants);
  }

  /** With no stack, the rank's stderr may still show that it has given up. */
  private static void report(
      ExchangeMessage.ExplainStall stall, RankState state, Optional<Inspection.Place> place) {
    Namespace job = state.job();
    String awaited = job.describe(stall.missing(), RankSet.NONE);
    boolean finalizing = place.filter(Inspection.Place::isFinalize).isPresent();
    String what =
        finalizing
            ? "in MPI_Finalize for "
                + awaited
                + (stall.missing().size() == 1 ? ", which is" : ", which are")
                + " not finalizing"
            : "in a fence for " + awaited;
    List<String> stderr = finalizing || place.isEmpty() ? state.services().stderrTail() : List.of();
    job.reportStall(stall.waiting(), what, EarlyFinalize.quote(stall.rank(), stderr));
  }

  private List<Namespace> jobs(Participants participants) {
    return participants.ranks().keySet().stream()
        .sorted()
        .flatMap(name -> exchange.job(name).stream())
        .toList();
  }

  private static RankSet ranks(Participants participants, Namespace job) {
    return requireNonNull(participants.ranks().get(job.name()));
  }

  private static BitSet of(Map<String, BitSet> byJob, String job) {
    return byJob.computeIfAbsent(job, name -> new BitSet());
  }
}
