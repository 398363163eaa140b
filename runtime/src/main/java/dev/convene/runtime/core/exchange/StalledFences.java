package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Finds out who is missing from a fence that has stalled, and says so once. No Node knows that by
 * itself, since a fence's messages speak only for whole branches.
 */
final class StalledFences {
  private static final class Count {
    final Set<Integer> unanswered = new HashSet<>();
    final Map<String, BitSet> missing = new HashMap<>();
    final Map<String, BitSet> unjoined = new HashMap<>();
  }

  private final Exchange exchange;
  private final Map<ExchangeMessage.Participants, Count> counts = new HashMap<>();

  StalledFences(Exchange exchange) {
    this.exchange = exchange;
  }

  void start(ExchangeMessage.Participants participants) {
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

  void answer(int asker, ExchangeMessage.Participants participants) {
    Optional<Fence> fence = exchange.fences().oldest(participants);
    Map<String, RankSet> missing = new HashMap<>();
    Map<String, RankSet> unjoined = new HashMap<>();
    for (Namespace job : jobs(participants)) {
      List<RankState> absent = new ArrayList<>(job.rankStates());
      absent.removeIf(
          rankState ->
              !ranks(participants, job).contains(rankState.rank())
                  || (fence.isPresent() && !fence.get().isMissing(rankState)));
      missing.put(job.name(), RankSet.of(absent.stream().mapToInt(RankState::rank)));
      unjoined.put(
          job.name(),
          RankSet.of(
              absent.stream()
                  .filter(rankState -> !rankState.hasJoined())
                  .mapToInt(RankState::rank)));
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

  void forget(ExchangeMessage.Participants participants) {
    counts.remove(participants);
  }

  void close(Namespace job) {
    counts.keySet().removeIf(participants -> participants.ranks().containsKey(job.name()));
  }

  private void report(ExchangeMessage.Participants participants, Count count) {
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
        waiter.waits().report(present, "in a fence for " + awaited);
        return;
      }
    }
    // The fence ended while the news of its stall was on the way.
    forget(participants);
  }

  private List<Namespace> jobs(ExchangeMessage.Participants participants) {
    return participants.ranks().keySet().stream()
        .sorted()
        .flatMap(name -> exchange.job(name).stream())
        .toList();
  }

  private static RankSet ranks(ExchangeMessage.Participants participants, Namespace job) {
    return requireNonNull(participants.ranks().get(job.name()));
  }

  private static BitSet of(Map<String, BitSet> byJob, String job) {
    return byJob.computeIfAbsent(job, name -> new BitSet());
  }
}
