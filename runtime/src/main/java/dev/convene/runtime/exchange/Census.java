package dev.convene.runtime.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Note;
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
final class Census {
  private static final class Count {
    final Set<Integer> unanswered = new HashSet<>();
    final Map<String, BitSet> missing = new HashMap<>();
    final Map<String, BitSet> unjoined = new HashMap<>();
  }

  private final Exchange exchange;
  private final Map<Note.Party, Count> counts = new HashMap<>();

  Census(Exchange exchange) {
    this.exchange = exchange;
  }

  void start(Note.Party party) {
    if (counts.containsKey(party)) {
      return;
    }
    Count count = new Count();
    counts.put(party, count);
    for (Namespace job : jobs(party)) {
      job.placement().hostsOf(ranks(party, job)).stream()
          .map(job.placement()::node)
          .forEach(count.unanswered::add);
    }
    List.copyOf(count.unanswered).forEach(node -> exchange.post().send(node, new Note.Poll(party)));
  }

  void answer(int asker, Note.Party party) {
    Optional<Fence> fence = exchange.fences().oldest(party);
    Map<String, RankSet> missing = new HashMap<>();
    Map<String, RankSet> unjoined = new HashMap<>();
    for (Namespace job : jobs(party)) {
      List<Member> absent = new ArrayList<>(job.members());
      absent.removeIf(
          member ->
              !ranks(party, job).contains(member.rank())
                  || (fence.isPresent() && !fence.get().isMissing(member)));
      missing.put(job.name(), RankSet.of(absent.stream().mapToInt(Member::rank)));
      unjoined.put(
          job.name(),
          RankSet.of(absent.stream().filter(member -> !member.hasJoined()).mapToInt(Member::rank)));
    }
    exchange.post().send(asker, new Note.Absent(party, missing, unjoined));
  }

  void add(int node, Note.Absent absent) {
    Count count = counts.get(absent.party());
    if (count != null && count.unanswered.remove(node)) {
      absent.missing().forEach((job, ranks) -> ranks.addTo(of(count.missing, job)));
      absent.unjoined().forEach((job, ranks) -> ranks.addTo(of(count.unjoined, job)));
      if (count.unanswered.isEmpty()) {
        report(absent.party(), count);
      }
    }
  }

  void forget(Note.Party party) {
    counts.remove(party);
  }

  void close(Namespace job) {
    counts.keySet().removeIf(party -> party.ranks().containsKey(job.name()));
  }

  private void report(Note.Party party, Count count) {
    List<Namespace> jobs = jobs(party);
    for (Namespace waiter : jobs) {
      BitSet present = ranks(party, waiter).toBitSet();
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
    forget(party);
  }

  private List<Namespace> jobs(Note.Party party) {
    return party.ranks().keySet().stream()
        .sorted()
        .flatMap(name -> exchange.job(name).stream())
        .toList();
  }

  private static RankSet ranks(Note.Party party, Namespace job) {
    return requireNonNull(party.ranks().get(job.name()));
  }

  private static BitSet of(Map<String, BitSet> byJob, String job) {
    return byJob.computeIfAbsent(job, name -> new BitSet());
  }
}
