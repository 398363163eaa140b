package dev.convene.runtime.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Note;
import dev.convene.runtime.platform.Clock;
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
  private final Post post;
  private final Note.Party party;
  private final List<Share> shares = new ArrayList<>();
  private final Set<Integer> awaitedChildren = new HashSet<>();
  private final List<Integer> arrivedChildren = new ArrayList<>();
  private final Map<Wait, Consumer<Session.Passage>> answers = new LinkedHashMap<>();
  private final Hold hold = new Hold();

  /**
   * Ranks whose time ran out after the parent was told. If they come again, they are in already.
   */
  private final Set<Member> vacated = new HashSet<>();

  private Clock.Timer stall = Clock.Timer.NONE;
  private int top = -1;
  private boolean collect;
  private boolean complete;

  Fence(Exchange exchange, Note.Party party) {
    this.exchange = exchange;
    this.post = exchange.post();
    this.party = party;
    party
        .ranks()
        .forEach((name, ranks) -> shares.add(new Share(exchange.job(name).orElseThrow(), ranks)));
  }

  boolean expects(Session session) {
    return complete ? vacated.contains(session.member()) : isMissing(session.member());
  }

  boolean expects(int child) {
    return !complete && awaitedChildren.contains(child);
  }

  boolean isMissing(Member member) {
    return share(member.job()).missing.get(member.rank());
  }

  void enter(Session session, Session.Terms terms, Consumer<Session.Passage> answer) {
    Waits waits = session.job().waits();
    if (answers.isEmpty()) {
      stall = waits.afterStall(() -> post.send(top, new Note.Stalled(party)));
    }
    Wait wait =
        waits.start(
            session,
            party.purpose().isEmpty()
                ? "in a fence"
                : "in a fence, to " + RawText.printable(party.purpose()));
    answers.put(wait, answer);
    terms.limit().ifPresent(time -> wait.after(time, () -> withdraw(session.member(), wait)));
    collect |= terms.collect();
    vacated.remove(session.member());
    share(session.job()).missing.clear(session.rank());
    advance();
  }

  void arrive(int child, Note.Cargo cargo) {
    awaitedChildren.remove(child);
    arrivedChildren.add(child);
    hold.add(cargo);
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
    Note.Cargo cargo = pack(broken);
    if (top == post.self()) {
      release(cargo);
    } else {
      post.send(post.tree().parent(post.self()), new Note.Arrive(party, cargo));
    }
  }

  void release(Note.Cargo cargo) {
    arrivedChildren.forEach(child -> post.send(child, new Note.Release(party, cargo)));
    Namespace job = shares.getFirst().job;
    if (!job.members().isEmpty()) {
      job.mirror().collect(cargo.values());
      job.jobBoard().merge(cargo.board());
    }
    if (top == post.self() && cargo.status().code() == Status.OUT_OF_RESOURCE.code()) {
      job.supervisor().notice(Hold.REFUSAL);
    }
    end(new Session.Passage(cargo.status(), cargo.number()));
  }

  /** One of its jobs has ended everywhere. */
  void abandon() {
    end(Session.Passage.of(Status.UNREACHABLE));
  }

  private Note.Cargo pack(boolean broken) {
    Share share = shares.getFirst();
    if (shares.size() == 1 && share.spansHosts) {
      hold.addLocal(share.job, share.ranks, collect);
    }
    return hold.seal(broken, exchange.fences().newNumber());
  }

  private void end(Session.Passage passage) {
    complete = true;
    stall.cancel();
    exchange.fences().remove(party, this);
    exchange.census().forget(party);
    answers.forEach((wait, answer) -> wait.answer(() -> answer.accept(passage)));
  }

  private void withdraw(Member member, Wait wait) {
    Consumer<Session.Passage> answer = requireNonNull(answers.remove(wait));
    if (complete) {
      vacated.add(member);
    } else {
      share(member.job()).missing.set(member.rank());
    }
    if (answers.isEmpty()) {
      stall.cancel();
    }
    if (answers.isEmpty() && arrivedChildren.isEmpty() && !complete) {
      end(Session.Passage.of(Status.TIMEOUT));
    }
    wait.answer(() -> answer.accept(Session.Passage.of(Status.TIMEOUT)));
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
        top = top < 0 ? node : post.tree().above(top, node);
        if (post.tree().covers(post.self(), node)) {
          awaitedChildren.add(post.tree().toward(post.self(), node));
          for (int rank : job.placement().ranksOn(host)) {
            below.set(rank, ranks.contains(rank));
          }
        }
      }
      missing = (BitSet) below.clone();
    }

    void arrive(int child) {
      for (int host = 0; host < job.placement().hostCount(); host++) {
        if (post.tree().covers(child, job.placement().node(host))) {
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
