package dev.convene.runtime.core.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage;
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
 * One fence on one Node. When all who take part at or under this Node have entered, it tells its
 * parent, unless they are everybody: then it releases them. So each link carries one message each
 * way, and a fence among neighbours never reaches the root.
 */
final class Fence {

  private final Exchange exchange;
  private final Router router;
  private final ExchangeMessage.Participants participants;
  private final List<Part> parts = new ArrayList<>();
  private final Set<Integer> awaitedChildren = new HashSet<>();
  private final List<Integer> arrivedChildren = new ArrayList<>();
  private final Map<Wait, Consumer<Session.FenceResult>> answers = new LinkedHashMap<>();
  private final FencePayload payload = new FencePayload();

  /**
   * Ranks whose time ran out after the parent was told. If they come again, they are in already.
   */
  private final Set<RankState> timedOut = new HashSet<>();

  private Clock.Timer stall = Clock.Timer.NONE;
  private int top = -1;
  private boolean collect;
  private boolean complete;

  Fence(Exchange exchange, ExchangeMessage.Participants participants) {
    this.exchange = exchange;
    this.router = exchange.router();
    this.participants = participants;
    participants
        .ranks()
        .forEach((name, ranks) -> parts.add(new Part(exchange.job(name).orElseThrow(), ranks)));
  }

  boolean expects(Session session) {
    return complete ? timedOut.contains(session.rankState()) : isMissing(session.rankState());
  }

  boolean expects(int child) {
    return !complete && awaitedChildren.contains(child);
  }

  boolean isMissing(RankState rankState) {
    return partOf(rankState.job()).missing.get(rankState.rank());
  }

  void enter(Session session, Session.FenceOptions options, Consumer<Session.FenceResult> answer) {
    Waits waits = session.job().waits();
    if (answers.isEmpty()) {
      stall = waits.afterStall(() -> router.send(top, new ExchangeMessage.Stalled(participants)));
    }
    Wait wait =
        waits.start(
            session,
            participants.purpose().isEmpty()
                ? "in a fence"
                : "in a fence, to " + RawText.printable(participants.purpose()));
    answers.put(wait, answer);
    options.limit().ifPresent(time -> wait.after(time, () -> withdraw(session.rankState(), wait)));
    collect |= options.collect();
    timedOut.remove(session.rankState());
    partOf(session.job()).missing.clear(session.rank());
    advance();
  }

  void arrive(int child, ExchangeMessage.FenceData data) {
    awaitedChildren.remove(child);
    arrivedChildren.add(child);
    payload.add(data);
    parts.forEach(part -> part.arrive(child));
    advance();
  }

  void advance() {
    if (complete) {
      return;
    }
    boolean broken = false;
    for (Part part : parts) {
      if (part.missing.intersects(part.job.endedRanks())
          && parts.size() == 1
          && !part.job.keepsGoing()) {
        // Nobody is answered: the job is about to be stopped, and errors would bury the cause.
        part.reportEndedRank();
        return;
      } else if (part.awaitsRunningRank()) {
        return;
      }
      broken |= !part.missing.isEmpty();
    }
    complete = true;
    ExchangeMessage.FenceData data = pack(broken);
    if (top == router.self()) {
      release(data);
    } else {
      router.send(
          router.tree().parent(router.self()), new ExchangeMessage.Arrive(participants, data));
    }
  }

  void release(ExchangeMessage.FenceData data) {
    arrivedChildren.forEach(
        child -> router.send(child, new ExchangeMessage.Release(participants, data)));
    Namespace job = parts.getFirst().job;
    if (!job.rankStates().isEmpty()) {
      job.remoteRanks().collect(data.values());
      job.jobKvs().merge(data.kvs());
    }
    if (top == router.self() && data.status().code() == Status.OUT_OF_RESOURCE.code()) {
      job.reporter().notice(FencePayload.REFUSAL);
    }
    end(new Session.FenceResult(data.status(), data.number()));
  }

  /** One of its jobs has ended everywhere. */
  void abandon() {
    end(Session.FenceResult.of(Status.UNREACHABLE));
  }

  private ExchangeMessage.FenceData pack(boolean broken) {
    Part part = parts.getFirst();
    if (parts.size() == 1 && part.spansHosts) {
      payload.addLocal(part.job, part.ranks, collect);
    }
    return payload.toData(broken, exchange.fences().newNumber());
  }

  private void end(Session.FenceResult result) {
    complete = true;
    stall.cancel();
    exchange.fences().remove(participants, this);
    exchange.stalledFences().forget(participants);
    answers.forEach((wait, answer) -> wait.answer(() -> answer.accept(result)));
  }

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

  private Part partOf(Namespace job) {
    for (Part part : parts) {
      if (part.job == job) {
        return part;
      }
    }
    throw new IllegalArgumentException(job.name() + " is not in this fence");
  }

  /** One job's part in the fence. */
  private final class Part {
    private final Namespace job;
    private final RankSet ranks;
    private final BitSet below = new BitSet();
    private final BitSet missing;
    private final boolean spansHosts;

    Part(Namespace job, RankSet ranks) {
      this.job = job;
      this.ranks = ranks;
      BitSet hosts = job.placement().hostsOf(ranks);
      spansHosts = hosts.cardinality() > 1;
      for (int host = hosts.nextSetBit(0); host >= 0; host = hosts.nextSetBit(host + 1)) {
        int node = job.placement().node(host);
        top = top < 0 ? node : router.tree().above(top, node);
        if (router.tree().covers(router.self(), node)) {
          awaitedChildren.add(router.tree().toward(router.self(), node));
          for (int rank : job.placement().ranksOn(host)) {
            below.set(rank, ranks.contains(rank));
          }
        }
      }
      missing = (BitSet) below.clone();
    }

    void arrive(int child) {
      for (int host = 0; host < job.placement().hostCount(); host++) {
        if (router.tree().covers(child, job.placement().node(host))) {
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
      int ended = missing.stream().filter(job.endedRanks()::get).findFirst().orElseThrow();
      job.reporter().failed(job.endedWhileAwaited(ended, RankSet.of(present)));
    }
  }
}
