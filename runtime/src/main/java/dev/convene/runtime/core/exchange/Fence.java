package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Participants;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One fence on one Node. The fence's <i>top</i> is the lowest Node that has all participants at or
 * under it.
 *
 * <ol>
 *   <li>Local ranks {@link #enter}, and children {@link #arrive} for their whole subtrees.
 *   <li>When no participant at or under this Node is missing, the fence is <i>complete</i>. It
 *       sends {@code Arrive} to the parent, unless this Node is the top.
 *   <li>The top calls {@link #release}, which sends {@code Release} to the children that arrived
 *       and answers the local ranks. Each child does the same.
 * </ol>
 *
 * <p>So each link carries one message each way, after the pieces of any large data, and a fence
 * among neighbours never reaches the root.
 *
 * <p>Invariants: each rank and each child enters once, only a complete fence is released, and a
 * fence ends once.
 *
 * <p>Caveats: a rank whose time limit passes leaves the fence, and may enter again. If a
 * participant ends without entering, the job fails. Under {@code --keep-going}, or in a fence of
 * several jobs, the fence fails instead. So it does in one dialect, if the participant had
 * finalized.
 */
final class Fence {

  private final Exchange exchange;
  private final Router router;
  private final Participants participants;
  private final List<JobPart> parts = new ArrayList<>();
  private final Set<Integer> awaitedChildren = new HashSet<>();
  private final List<Integer> arrivedChildren = new ArrayList<>();
  private final Map<Wait, Consumer<Session.FenceResult>> answers = new LinkedHashMap<>();
  private final FencePayload payload;

  /**
   * Ranks that timed out after the fence was complete. They still count, so if they enter again
   * they wait for this fence.
   */
  private final Set<RankState> timedOut = new HashSet<>();

  private Clock.Timer stall = Clock.Timer.NONE;
  private int top = -1;
  private boolean collect;
  private boolean complete;
  private boolean ended;

  Fence(Exchange exchange, Participants participants) {
    this.exchange = exchange;
    this.router = exchange.router();
    this.participants = participants;
    participants
        .ranks()
        .forEach((name, ranks) -> parts.add(new JobPart(exchange.job(name).orElseThrow(), ranks)));
    payload = new FencePayload(parts.getFirst().job);
  }

  boolean expects(Session session) {
    return complete ? timedOut.contains(session.rankState()) : isMissing(session.rankState());
  }

  boolean expects(int child) {
    return !complete && awaitedChildren.contains(child);
  }

  boolean isComplete() {
    return complete;
  }

  boolean isMissing(RankState rankState) {
    return partOf(rankState.job()).missing.get(rankState.rank());
  }

  void enter(Session session, Session.FenceOptions options, Consumer<Session.FenceResult> answer) {
    assert expects(session) : "rank " + session.rank() + " entered a fence twice";
    Namespace job = session.job();
    if (answers.isEmpty()) {
      stall = job.clock().after(job.stallAfter(), this::stalled);
    }
    String purpose = RawText.printable(participants.purpose());
    Wait wait = new Wait(session, purpose.isEmpty() ? "in a fence" : "in a fence, to " + purpose);
    answers.put(wait, answer);
    options.limit().ifPresent(time -> wait.after(time, () -> withdraw(session.rankState(), wait)));
    collect |= options.collect();
    timedOut.remove(session.rankState());
    partOf(job).missing.clear(session.rank());
    advance();
  }

  void arrive(int child, List<FenceData> data) {
    assert expects(child) : "Node " + child + " entered a fence twice";
    awaitedChildren.remove(child);
    arrivedChildren.add(child);
    data.forEach(payload::add);
    parts.forEach(part -> part.arrive(child));
    advance();
  }

  /** Completes the fence, if no running participant at or under this Node is missing. */
  void advance() {
    if (complete) {
      return;
    }
    boolean broken = false;
    for (JobPart part : parts) {
      if (part.missing.intersects(part.job.endedRanks())
          && parts.size() == 1
          && !part.job.goesOnWithout(part.missing)) {
        // No rank is answered: the job is about to be stopped, and their errors would hide the
        // cause.
        part.reportEndedRank();
        return;
      } else if (part.awaitsRunningRank()) {
        return;
      }
      broken |= !part.missing.isEmpty();
    }
    complete = true;
    List<FenceData> data = pack(broken);
    if (top == router.self) {
      release(data);
    } else {
      int parent = router.tree.parent(router.self);
      var arrive = new ExchangeMessage.Arrive(participants, data.getLast());
      inPieces(data, arrive, message -> router.send(parent, message));
    }
  }

  void release(List<FenceData> data) {
    assert complete : "a fence was released before it was complete";
    FenceData last = data.getLast();
    if (!arrivedChildren.isEmpty()) {
      var release = new ExchangeMessage.Release(participants, last);
      inPieces(data, release, message -> router.sendToChildren(arrivedChildren, message));
    }
    Namespace job = parts.getFirst().job;
    if (!job.rankStates().isEmpty()) {
      job.remoteRanks().collect(data);
      data.forEach(piece -> job.jobKvs().merge(piece.kvs(), parts.getFirst().spansAllHosts));
    }
    end(new Session.FenceResult(last.status(), last.number()));
  }

  private void inPieces(List<FenceData> data, ExchangeMessage last, Consumer<ExchangeMessage> to) {
    for (FenceData piece : data.subList(0, data.size() - 1)) {
      to.accept(new ExchangeMessage.Piece(parts.getFirst().job.name(), piece));
    }
    to.accept(last);
  }

  /** Fails the fence, because one of its jobs has closed. */
  void abandon() {
    end(Session.FenceResult.of(Status.UNREACHABLE));
  }

  private void stalled() {
    router.send(top, new ExchangeMessage.Stalled(participants));
  }

  private List<FenceData> pack(boolean broken) {
    JobPart part = parts.getFirst();
    if (parts.size() == 1 && part.spansHosts) {
      payload.addLocal(part.job, part.ranks, collect);
    }
    return payload.take(broken, exchange.fences().newNumber());
  }

  private void end(Session.FenceResult result) {
    assert !ended : "a fence ended twice";
    ended = true;
    complete = true;
    stall.cancel();
    payload.clear();
    exchange.fences().remove(participants, this);
    exchange.stalledFences().forget(participants);
    answers.forEach((wait, answer) -> wait.answer(() -> answer.accept(result)));
  }

  /** Takes out a rank whose time limit has passed. */
  private void withdraw(RankState rankState, Wait wait) {
    Consumer<Session.FenceResult> answer = requireNonNull(answers.remove(wait));
    if (complete) {
      timedOut.add(rankState);
    } else {
      partOf(rankState.job()).missing.set(rankState.rank());
    }
    if (answers.isEmpty()) {
      stall.cancel();
    }
    if (answers.isEmpty() && arrivedChildren.isEmpty() && !complete) {
      end(Session.FenceResult.of(Status.TIMEOUT));
    }
    wait.answer(() -> answer.accept(Session.FenceResult.of(Status.TIMEOUT)));
  }

  private JobPart partOf(Namespace job) {
    for (JobPart part : parts) {
      if (part.job == job) {
        return part;
      }
    }
    throw new IllegalArgumentException(job.name() + " is not in this fence");
  }

  /** One job's part in the fence. */
  private final class JobPart {
    private final Namespace job;
    private final RankSet ranks;

    /** The participants at or under this Node. */
    private final BitSet below = new BitSet();

    private final BitSet missing;
    private final boolean spansHosts;
    private final boolean spansAllHosts;

    JobPart(Namespace job, RankSet ranks) {
      this.job = job;
      this.ranks = ranks;
      BitSet hosts = job.placement().hostsOf(ranks);
      spansHosts = hosts.cardinality() > 1;
      spansAllHosts = hosts.cardinality() == job.placement().hostCount();
      for (int host = hosts.nextSetBit(0); host >= 0; host = hosts.nextSetBit(host + 1)) {
        int node = job.placement().node(host);
        top = top < 0 ? node : router.tree.above(top, node);
        if (router.tree.covers(router.self, node)) {
          awaitedChildren.add(router.tree.toward(router.self, node));
          for (int rank : job.placement().ranksOn(host)) {
            below.set(rank, ranks.contains(rank));
          }
        }
      }
      missing = (BitSet) below.clone();
    }

    void arrive(int child) {
      for (int host = 0; host < job.placement().hostCount(); host++) {
        if (router.tree.covers(child, job.placement().node(host))) {
          Arrays.stream(job.placement().ranksOn(host)).forEach(missing::clear);
        }
      }
    }

    boolean awaitsRunningRank() {
      int rank = missing.length() - 1;
      while (rank >= 0 && job.endedRanks().get(rank)) {
        rank = missing.previousSetBit(rank - 1);
      }
      return rank >= 0;
    }

    void reportEndedRank() {
      BitSet present = (BitSet) below.clone();
      present.andNot(missing);
      int rank = missing.stream().filter(job.endedRanks()::get).findFirst().orElseThrow();
      job.endedWhileAwaited(rank, RankSet.of(present));
    }
  }
}
