package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Participants;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.plan.hosts.Tree;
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
 * lists them. A rank that enters the same set again, before the first fence ends, opens the next
 * fence of that set.
 */
final class Fences {
  /** PMIx's names for all the ranks on the caller's host. */
  private static final Set<Integer> THIS_HOST = Set.of(-3, -5);

  private final Exchange exchange;
  private final Map<Participants, List<Fence>> open = new LinkedHashMap<>();

  /** By the Node that sends them, the pieces that have come ahead of an Arrive or a Release. */
  private final Map<Integer, FencePayload> incoming = new HashMap<>();

  private long completed;

  Fences(Exchange exchange) {
    this.exchange = exchange;
  }

  void enter(
      Session session,
      List<Proc> procs,
      Session.FenceOptions options,
      Consumer<Session.FenceResult> answer) {
    Participants participants = participants(session.job(), options.purpose(), procs);
    if (participants == null) {
      answer.accept(Session.FenceResult.of(Status.NOT_FOUND));
    } else if (!participants
        .ranks()
        .getOrDefault(session.job().name(), RankSet.NONE)
        .contains(session.rank())) {
      answer.accept(Session.FenceResult.of(Status.BAD_PARAMETER));
    } else {
      next(participants, fence -> fence.expects(session)).enter(session, options, answer);
    }
  }

  void add(int from, ExchangeMessage.Piece piece) {
    exchange
        .job(piece.job())
        .ifPresent(
            job -> incoming.computeIfAbsent(from, _ -> new FencePayload(job)).add(piece.data()));
  }

  void arrive(int child, ExchangeMessage.Arrive arrival) {
    List<FenceData> data = withEarlierPieces(child, arrival.data());
    // A job that has closed here is about to close on the child too.
    if (arrival.participants().ranks().keySet().stream()
        .allMatch(name -> exchange.job(name).isPresent())) {
      next(arrival.participants(), fence -> fence.expects(child)).arrive(child, data);
    }
  }

  /** The oldest open fence of these participants. */
  Optional<Fence> oldest(Participants participants) {
    return open.getOrDefault(participants, List.of()).stream().findFirst();
  }

  /**
   * Releases the oldest fence that has sent its {@code Arrive}. None is left if a job has closed.
   */
  void release(int parent, ExchangeMessage.Release release) {
    List<FenceData> data = withEarlierPieces(parent, release.data());
    open.getOrDefault(release.participants(), List.of()).stream()
        .filter(Fence::isComplete)
        .findFirst()
        .ifPresent(fence -> fence.release(data));
  }

  private List<FenceData> withEarlierPieces(int from, FenceData last) {
    FencePayload earlier = incoming.remove(from);
    if (earlier == null) {
      return List.of(last);
    }
    earlier.add(last);
    return earlier.take(false, last.number());
  }

  /** Checks a job's fences again, because ranks of the job have ended. */
  void review(Namespace job) {
    of(job).forEach(Fence::advance);
  }

  void close(Namespace job) {
    incoming.values().removeIf(payload -> payload.isOf(job));
    of(job).forEach(Fence::abandon);
    assert of(job).isEmpty() : "a fence is open after its job has closed";
  }

  /**
   * A number that no other fence of the pool has: each Node counts from its own number, in steps of
   * the most Nodes that a pool can have.
   */
  long newNumber() {
    return ++completed * Tree.MAX_NODES + exchange.router().self;
  }

  void remove(Participants participants, Fence fence) {
    List<Fence> queue = requireNonNull(open.get(participants));
    queue.remove(fence);
    if (queue.isEmpty()) {
      open.remove(participants);
    }
  }

  private List<Fence> of(Namespace job) {
    List<Fence> fences = new ArrayList<>();
    open.forEach(
        (participants, queue) ->
            fences.addAll(participants.ranks().containsKey(job.name()) ? queue : List.of()));
    return fences;
  }

  private Fence next(Participants participants, Predicate<Fence> expects) {
    List<Fence> queue = open.computeIfAbsent(participants, key -> new ArrayList<>());
    for (Fence fence : queue) {
      if (expects.test(fence)) {
        return fence;
      }
    }
    queue.add(new Fence(exchange, participants));
    return queue.getLast();
  }

  /** The ranks that these names stand for, or null if a name matches no rank. */
  private @Nullable Participants participants(Namespace own, String purpose, List<Proc> procs) {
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
        whole.put(job.name(), job.allRanks());
      } else {
        BitSet ranks = parts.computeIfAbsent(job.name(), name -> new BitSet());
        for (int rank : job.has(proc.rank()) ? new int[] {proc.rank()} : job.plan().localRanks()) {
          ranks.set(rank);
        }
      }
    }
    parts.forEach((name, ranks) -> whole.putIfAbsent(name, RankSet.of(ranks)));
    return new Participants(purpose, whole);
  }
}
