package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.trace.model.Comm;
import dev.convene.trace.model.Rank;
import dev.convene.trace.model.Trace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the starts and ends of all calls in the order of time.
 *
 * <p>A receive cannot end before the replay has reached its send. If the clocks say that it did,
 * the receiver's host is behind, and is put forward by that much from then on. That mends both the
 * error in a measured offset and drift.
 */
public final class Replay {
  /** A send that is later than its receive by more than this belongs to another receive. */
  private static final long SKEW_WITHIN_A_HOST = 10_000_000;

  private static final long SKEW_BETWEEN_HOSTS = 10_000_000_000L;

  private static final Comparator<Lane> SOONEST = (one, other) -> Long.compare(one.due, other.due);

  private final List<Account> accounts = new ArrayList<>();
  private final List<Lane> lanes = new ArrayList<>();
  private final @Nullable Player[] players;
  private final Account.Total[] byComm;
  private final PriorityQueue<Lane> ready = new PriorityQueue<>(SOONEST);
  private final Mail mail = new Mail();
  private final Meetings meetings = new Meetings();

  public Replay(Trace trace) throws IOException {
    players = new Player[trace.size()];
    byComm =
        Stream.generate(Account.Total::new)
            .limit(trace.communicators().size())
            .toArray(Account.Total[]::new);
    Map<String, Player.HostClock> clocks = new HashMap<>();
    for (Rank rank : trace.ranks()) {
      accounts.add(new Account(rank, trace.endOf(rank), trace.names()));
      Player player =
          new Player(
              accounts.getLast(),
              clocks.computeIfAbsent(rank.header().host(), _ -> new Player.HostClock()));
      players[rank.number()] = player;
      for (int thread : rank.log().threads()) {
        lanes.add(
            new Lane(player, new Call.Track(lanes.size(), rank.number(), thread), trace.end()));
        player.lanes++;
      }
    }
  }

  public List<Call.Track> tracks() {
    return lanes.stream().map(lane -> lane.call.track).toList();
  }

  /** Of the ranks that left a log. They are complete once the replay has run. */
  public List<Account> accounts() {
    return accounts;
  }

  /** The calls in the timeline that took place in a communicator, without MPI's start and end. */
  public Account.Total totalOf(Comm comm) {
    return byComm[comm.number()];
  }

  public void run(Observer observer) throws IOException {
    for (Lane lane : lanes) {
      if (load(lane, observer)) {
        ready.add(lane);
      }
    }
    while (!ready.isEmpty() || breakDeadlock()) {
      Lane lane = ready.remove();
      boolean goesOn;
      do {
        goesOn = lane.inside ? end(lane, observer) && load(lane, observer) : begin(lane);
      } while (goesOn && (ready.isEmpty() || lane.due <= ready.element().due));
      if (goesOn) {
        ready.add(lane);
      }
    }
  }

  private boolean load(Lane lane, Observer observer) throws IOException {
    boolean more = lane.next(observer);
    if (!more && --lane.player.lanes == 0) {
      lanes.stream().map(other -> other.player).forEach(other -> wake(other, lane.player.rank));
    }
    return more;
  }

  private boolean begin(Lane lane) {
    lane.begin();
    lane.player.enter(lane.call);
    for (int i = 0; i < lane.deeds(); i++) {
      Lane.Deed deed = lane.deed(i);
      Player peer = peer(deed);
      if (deed.kind == RecordKind.SEND && peer != null && peer.lanes > 0) {
        mail.post(lane.call.track, deed, lane.call.start);
        wake(peer, lane.player.rank);
      } else if (deed.kind == RecordKind.COLLECTIVE || deed.kind == RecordKind.BEGIN) {
        meetings.arrive(lane, deed);
      }
    }
    return true;
  }

  /** False if the lane has been parked. */
  private boolean end(Lane lane, Observer observer) throws IOException {
    Call call = lane.call;
    for (; !call.open && lane.settled < lane.deeds(); lane.settled++) {
      Lane.Deed deed = lane.deed(lane.settled);
      Player peer = peer(deed);
      if (deed.kind == RecordKind.COLLECTIVE || deed.kind == RecordKind.FINISH) {
        meetings.leave(lane, deed);
      } else if (peer != null && (deed.kind == RecordKind.SEND || deed.kind == RecordKind.SENT)) {
        Blame.lateReceiver(lane, peer);
      } else if (peer != null && deed.kind != RecordKind.BEGIN && !receive(lane, deed, peer)) {
        lane.player.parked.add(lane);
        return false;
      }
    }
    call.end = lane.ending();
    Blame.assign(lane, players);
    lane.player.leave(call);
    lane.end();
    if (call.comm != null && call.name.category() != CallCategory.LIFECYCLE) {
      totalOf(call.comm).add(call.count, call.busy(), call.bytes);
    }
    observer.call(call);
    for (Mail.Message message : lane.arrivals) {
      observer.message(message.sender, message.sent, call);
    }
    lane.arrivals.clear();
    return true;
  }

  /** False if the send may be still to come. */
  private boolean receive(Lane lane, Lane.Deed deed, Player sender) {
    Player receiver = lane.player;
    Mail.Message message = mail.peek(receiver.rank, deed);
    if (message == null) {
      return sender.lanes == 0;
    }
    long early = message.sent - lane.ending();
    boolean sameHost = sender.clock == receiver.clock;
    if (early > (sameHost ? SKEW_WITHIN_A_HOST : SKEW_BETWEEN_HOSTS)) {
      return true;
    } else if (early > 0 && !sameHost) {
      receiver.clock.shift += early;
    }
    lane.holdTo(message.sent);
    lane.heldUp(message.sent, sender);
    if (deed.kind == RecordKind.RECEIVE) {
      mail.take(receiver.rank, deed, message);
      lane.arrivals.add(message);
    }
    return true;
  }

  private void wake(Player receiver, int sender) {
    for (int i = receiver.parked.size() - 1; i >= 0; i--) {
      Lane lane = receiver.parked.get(i);
      if (lane.deed(lane.settled).peer == sender) {
        ready.add(receiver.parked.remove(i));
      }
    }
  }

  /** If all wait for each other, a send was not traced. The earliest receive goes without. */
  private boolean breakDeadlock() {
    lanes.stream()
        .filter(lane -> lane.player.parked.contains(lane))
        .min(SOONEST)
        .ifPresent(
            lane -> {
              lane.player.parked.remove(lane);
              lane.settled++;
              ready.add(lane);
            });
    return !ready.isEmpty();
  }

  private @Nullable Player peer(Lane.Deed deed) {
    return deed.peer < 0 ? null : players[deed.peer];
  }
}
