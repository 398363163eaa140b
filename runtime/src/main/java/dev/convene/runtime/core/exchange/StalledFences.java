package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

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
 */
final class StalledFences {
  private static final class Count {
    final Set<Integer> unanswered = new HashSet<>();
    final Map<String, BitSet> missing = new HashMap<>();
    final Map<String, BitSet> unjoined = new HashMap<>();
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
    for (Namespace job : jobs(participants)) {
      RankSet ranks = ranks(participants, job);
      Predicate<RankState> absent =
          state ->
              ranks.contains(state.rank()) && (fence.isEmpty() || fence.get().isMissing(state));
      missing.put(job.name(), job.localRanks(absent));
      unjoined.put(job.name(), job.localRanks(absent.and(state -> !state.hasJoined())));
    }
    exchange.router().send(asker, new ExchangeMessage.Absent(participants, missing, unjoined));
  }

  void add(int node, ExchangeMessage.Absent absent) {
    Count count = counts.get(absent.participants());
    if (count != null && count.unanswered.remove(node)) {
      absent.missing().forEach((job, ranks) -> ranks.addTo(of(count.missing, job)));
      absent.unjoined().forEach((job, ranks) -> ranks.addTo(of(count.unjoined, job)));
      if (count.unanswered.isEmpty()) {
        report(absent.participants(), count);
      }
    }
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
        waiter.reportStall(RankSet.of(present), "in a fence for " + awaited);
        return;
      }
    }
    // The fence ended while the poll was under way.
    forget(participants);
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
