package dev.convene.runtime.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Note;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The fences that are open on this Node. Participants are matched as a set, however each caller
 * spelled it. Whoever enters the same set again, without waiting, opens the next fence of that set.
 */
final class Fences {
  /** PMIx's names for all the ranks on the caller's host. */
  private static final Set<Integer> THIS_HOST = Set.of(-3, -5);

  private final Exchange exchange;
  private final Map<Note.Party, List<Fence>> open = new LinkedHashMap<>();

  private long completed;

  Fences(Exchange exchange) {
    this.exchange = exchange;
  }

  void enter(
      Session session, List<Proc> procs, Session.Terms terms, Consumer<Session.Passage> answer) {
    Note.Party party = party(session.job(), terms.purpose(), procs);
    if (party == null) {
      answer.accept(Session.Passage.of(Status.NOT_FOUND));
    } else if (!party
        .ranks()
        .getOrDefault(session.job().name(), RankSet.NONE)
        .contains(session.rank())) {
      answer.accept(Session.Passage.of(Status.BAD_PARAMETER));
    } else {
      next(party, fence -> fence.expects(session)).enter(session, terms, answer);
    }
  }

  void arrive(int child, Note.Arrive arrival) {
    // A job that has closed here is about to close there too.
    if (arrival.party().ranks().keySet().stream()
        .allMatch(name -> exchange.job(name).isPresent())) {
      next(arrival.party(), fence -> fence.expects(child)).arrive(child, arrival.cargo());
    }
  }

  /** The oldest fence of a party, which is the one that ends first. */
  Optional<Fence> oldest(Note.Party party) {
    return open.getOrDefault(party, List.of()).stream().findFirst();
  }

  /** Looks again at a job's fences, since ranks of it have ended. */
  void review(Namespace job) {
    of(job).forEach(Fence::advance);
  }

  void close(Namespace job) {
    of(job).forEach(Fence::abandon);
  }

  /** Each Node counts in steps of the pool's size, from its own number. */
  long newNumber() {
    return ++completed * exchange.post().tree().size() + exchange.post().self();
  }

  void remove(Note.Party party, Fence fence) {
    List<Fence> queue = requireNonNull(open.get(party));
    queue.remove(fence);
    if (queue.isEmpty()) {
      open.remove(party);
    }
  }

  private List<Fence> of(Namespace job) {
    List<Fence> fences = new ArrayList<>();
    open.forEach(
        (party, queue) -> fences.addAll(party.ranks().containsKey(job.name()) ? queue : List.of()));
    return fences;
  }

  private Fence next(Note.Party party, Predicate<Fence> expects) {
    List<Fence> queue = open.computeIfAbsent(party, key -> new ArrayList<>());
    for (Fence fence : queue) {
      if (expects.test(fence)) {
        return fence;
      }
    }
    queue.add(new Fence(exchange, party));
    return queue.getLast();
  }

  /** The ranks that these names stand for, or null if one names nobody. */
  private Note.@Nullable Party party(Namespace own, String purpose, List<Proc> procs) {
    Map<String, RankSet> whole = new HashMap<>();
    Map<String, BitSet> parts = new HashMap<>();
    for (Proc proc : procs.isEmpty() ? List.of(Proc.all(own.name())) : procs) {
      Namespace job = exchange.job(proc.job()).orElse(null);
      if (job == null
          || !(job.has(proc.rank())
              || proc.rank() == Proc.ALL
              || THIS_HOST.contains(proc.rank()))) {
        return null;
      } else if (proc.rank() == Proc.ALL) {
        whole.put(job.name(), job.everyone());
      } else {
        BitSet ranks = parts.computeIfAbsent(job.name(), name -> new BitSet());
        for (int rank :
            job.has(proc.rank()) ? new int[] {proc.rank()} : job.roster().localRanks()) {
          ranks.set(rank);
        }
      }
    }
    parts.forEach((name, ranks) -> whole.putIfAbsent(name, RankSet.of(ranks)));
    return new Note.Party(purpose, whole);
  }
}
