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
  private final List<Share> shares = new ArrayList<>();
  private final Set<Integer> awaitedChildren = new HashSet<>();
  private final List<Integer> arrivedChildren = new ArrayList<>();
  private final Map<Wait, Consumer<Session.FenceResult>> answers = new LinkedHashMap<>();
  private final FencePayload payload = new FencePayload();

  /**
   * Ranks whose time ran out after the parent was told. If they come again, they are in already.
   */
  private final Set<RankState> vacated = new HashSet<>();

  private Clock.Timer stall = Clock.Timer.NONE;
  private int top = -1;
  private boolean collect;
  private boolean complete;

  Fence(Exchange exchange, ExchangeMessage.Participants participants) {
    this.exchange = exchange;
    this.router = exchange.post();
    this.participants = participants;
    participants
        .ranks()
        .forEach((name, ranks) -> shares.add(new Share(exchange.job(name).orElseThrow(), ranks)));
  }

  boolean expects(Session session) {
    return complete ? vacated.contains(session.member()) : isMissing(session.member());
  }

  boolean expects(int child) {
    return !complete && awaitedChildren.contains(child);
  }

  boolean isMissing(RankState rankState) {
    return share(rankState.job()).missing.get(rankState.rank());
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
    options.limit().ifPresent(time -> wait.after(time, () -> withdraw(session.member(), wait)));
    collect |= options.collect();
    vacated.remove(session.member());
    share(session.job()).missing.clear(session.rank());
    advance();
  }

  void arrive(int child, ExchangeMessage.FenceData data) {
    awaitedChildren.remove(child);
    arrivedChildren.add(child);
    payload.add(data);
    shares.forEach(share -> share.arrive(child));
    advance();
  }

  void advance() {
    if (complete) {
      return;
    }
    boolean broken = false;
    for (Share share : shares) {
      if (share.missing.intersects(share.job.endedRanks())
          && shares.size() == 1
          && !share.job.keepsGoing()) {
        // Nobody is answered: the job is about to be stopped, and errors would bury the cause.
        share.reportDeserter();
        return;
      } else if (share.awaitsTheLiving()) {
        return;
      }
      broken |= !share.missing.isEmpty();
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
    Namespace job = shares.getFirst().job;
    if (!job.members().isEmpty()) {
      job.mirror().collect(data.values());
      job.jobBoard().merge(data.board());
    }
    if (top == router.self() && data.status().code() == Status.OUT_OF_RESOURCE.code()) {
      job.supervisor().notice(FencePayload.REFUSAL);
    }
    end(new Session.FenceResult(data.status(), data.number()));
  }

  /** One of its jobs has ended everywhere. */
  void abandon() {
    end(Session.FenceResult.of(Status.UNREACHABLE));
  }

  private ExchangeMessage.FenceData pack(boolean broken) {
    Share share = shares.getFirst();
    if (shares.size() == 1 && share.spansHosts) {
      payload.addLocal(share.job, share.ranks, collect);
    }
    return payload.seal(broken, exchange.fences().newNumber());
  }

  private void end(Session.FenceResult result) {
    complete = true;
    stall.cancel();
    exchange.fences().remove(participants, this);
    exchange.census().forget(participants);
    answers.forEach((wait, answer) -> wait.answer(() -> answer.accept(result)));
  }

  private void withdraw(RankState rankState, Wait wait) {
    Consumer<Session.FenceResult> answer = requireNonNull(answers.remove(wait));
    if (complete) {
      vacated.add(rankState);
    } else {
      share(rankState.job()).missing.set(rankState.rank());
    }
    if (answers.isEmpty()) {
      stall.cancel();
    }
    if (answers.isEmpty() && arrivedChildren.isEmpty() && !complete) {
      end(Session.FenceResult.of(Status.TIMEOUT));
    }
    wait.answer(() -> answer.accept(Session.FenceResult.of(Status.TIMEOUT)));
  }

  private Share share(Namespace job) {
    for (Share share : shares) {
      if (share.job == job) {
        return share;
      }
    }
    throw new IllegalArgumentException(job.name() + " is not in this fence");
  }

  /** One job's part in the fence. */
  private final class Share {
    private final Namespace job;
    private final RankSet ranks;
    private final BitSet below = new BitSet();
    private final BitSet missing;
    private final boolean spansHosts;

    Share(Namespace job, RankSet ranks) {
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

    boolean awaitsTheLiving() {
      int rank = missing.length() - 1;
      while (rank >= 0 && job.endedRanks().get(rank)) {
        rank = missing.previousSetBit(rank - 1);
      }
      return rank >= 0;
    }

    void reportDeserter() {
      BitSet present = (BitSet) below.clone();
      present.andNot(missing);
      int deserter = missing.stream().filter(job.endedRanks()::get).findFirst().orElseThrow();
      job.supervisor().failed(job.desertion(deserter, RankSet.of(present)));
    }
  }
}
