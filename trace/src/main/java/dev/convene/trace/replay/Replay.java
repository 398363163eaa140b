package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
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
 * Replays all ranks' calls in time order, to match messages and find wait states.
 *
 * <p>Each call takes two steps, and a priority queue picks the thread whose next step is earliest:
 *
 * <ol>
 *   <li>At its start, its sends enter {@link MessagesInFlight} and its collectives enter {@link
 *       CollectiveArrivals}.
 *   <li>At its end, each event looks for a late rank: a late sender, a late receiver, or the last
 *       to enter a collective. {@link WaitAttribution} charges the wait, and the listener gets the
 *       call and then the messages that it received.
 * </ol>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A thread with calls left is the current one, or is in the queue, or is in its rank's
 *       blocked list. It is blocked while its receive needs a send that the replay has not reached.
 *   <li>No message is received before it was sent. If the clocks of two hosts say otherwise, the
 *       receiver's host is moved forward from then on. That corrects both drift and the error of
 *       the measured offset.
 *   <li>A thread's times never go backwards.
 *   <li>Memory does not grow with the number of calls.
 * </ul>
 *
 * <p>Caveats: a send may be missing, because its log was full, lost or bypassed. The receive then
 * stays unmatched once the sender has no calls left, or when all threads are blocked. Receives with
 * the same envelope are matched in the order of completion, which may differ from the order in
 * which they were posted. A replay can run only once.
 */
public final class Replay {
  /**
   * A send that is later than a receive by more nanoseconds than this belongs to another receive.
   */
  private static final long SKEW_WITHIN_A_HOST = 10_000_000;

  private static final long SKEW_BETWEEN_HOSTS = 10_000_000_000L;

  private static final Comparator<ThreadReplay> SOONEST =
      (one, other) -> Long.compare(one.due, other.due);

  private final List<RankProfile> profiles = new ArrayList<>();
  private final List<ThreadReplay> threads = new ArrayList<>();
  private final @Nullable RankReplay[] states;
  private final RankProfile.Totals[] byComm;
  private final PriorityQueue<ThreadReplay> ready = new PriorityQueue<>(SOONEST);
  private final MessagesInFlight messages = new MessagesInFlight();
  private final CollectiveArrivals collectives = new CollectiveArrivals();

  public Replay(Trace trace) throws IOException {
    states = new RankReplay[trace.size()];
    byComm =
        Stream.generate(RankProfile.Totals::new)
            .limit(trace.communicators().size())
            .toArray(RankProfile.Totals[]::new);
    Map<String, RankReplay.HostClock> clocks = new HashMap<>();
    for (TracedRank rank : trace.ranks()) {
      profiles.add(new RankProfile(rank, trace.endOf(rank), trace.names()));
      RankReplay state =
          new RankReplay(
              profiles.getLast(),
              clocks.computeIfAbsent(rank.header().host(), _ -> new RankReplay.HostClock()));
      states[rank.number()] = state;
      for (int number : rank.log().threads()) {
        threads.add(
            new ThreadReplay(
                state, new TimedCall.Track(threads.size(), rank.number(), number), trace.end()));
        state.liveThreads++;
      }
    }
  }

  public List<TimedCall.Track> tracks() {
    return threads.stream().map(thread -> thread.call.track).toList();
  }

  /** The profiles of the ranks with a log. They are complete once the replay has run. */
  public List<RankProfile> profiles() {
    return profiles;
  }

  /** The totals of the replayed calls on a communicator, without MPI_Init and MPI_Finalize. */
  public RankProfile.Totals totalOf(TracedComm comm) {
    return byComm[comm.number()];
  }

  public void run(ReplayListener listener) throws IOException {
    for (ThreadReplay thread : threads) {
      if (loadNextCall(thread, listener)) {
        ready.add(thread);
      }
    }
    while (!ready.isEmpty() || breakDeadlock()) {
      ThreadReplay thread = ready.remove();
      boolean goesOn;
      do {
        goesOn =
            thread.inCall ? end(thread, listener) && loadNextCall(thread, listener) : begin(thread);
      } while (goesOn && (ready.isEmpty() || thread.due <= ready.element().due));
      if (goesOn) {
        ready.add(thread);
      }
    }
  }

  private boolean loadNextCall(ThreadReplay thread, ReplayListener listener) throws IOException {
    boolean more = thread.next(listener);
    if (!more && --thread.state.liveThreads == 0) {
      threads.stream()
          .map(other -> other.state)
          .forEach(other -> unblock(other, thread.state.rank));
    }
    return more;
  }

  private boolean begin(ThreadReplay thread) {
    thread.begin();
    thread.state.enter(thread.call);
    for (int i = 0; i < thread.eventCount(); i++) {
      ThreadReplay.CommEvent event = thread.event(i);
      RankReplay peer = peer(event);
      switch (event.kind) {
        case SEND -> {
          if (peer != null && peer.liveThreads > 0) {
            messages.add(thread.call.track, event, thread.call.start);
            unblock(peer, thread.state.rank);
          }
        }
        case COLLECTIVE, BEGIN -> collectives.arrive(thread, event);
        case RECEIVE, PROBE, SENT, FINISH -> {} // These take effect when the call ends.
        default -> throw new IllegalStateException("not a communication: " + event.kind);
      }
    }
    return true;
  }

  /** Completes the thread's current call. Returns false if the thread has blocked on a receive. */
  private boolean end(ThreadReplay thread, ReplayListener listener) throws IOException {
    TimedCall call = thread.call;
    for (; !call.open && thread.eventsDone < thread.eventCount(); thread.eventsDone++) {
      ThreadReplay.CommEvent event = thread.event(thread.eventsDone);
      RankReplay peer = peer(event);
      switch (event.kind) {
        case COLLECTIVE, FINISH -> collectives.leave(thread, event);
        case SEND, SENT -> {
          if (peer != null) {
            WaitAttribution.lateReceiver(thread, peer);
          }
        }
        case RECEIVE, PROBE -> {
          if (peer != null && !receive(thread, event, peer)) {
            thread.state.blocked.add(thread);
            return false;
          }
        }
        case BEGIN -> {} // It took effect when the call started.
        default -> throw new IllegalStateException("not a communication: " + event.kind);
      }
    }
    call.end = thread.endTime();
    WaitAttribution.attribute(thread, states);
    thread
        .state
        .profile
        .siteWaits()
        .add(call.name, call.site, call.open ? call.busy() : call.waited);
    thread.state.leave(call);
    thread.end();
    if (call.comm != null && call.name.category() != CallCategory.LIFECYCLE) {
      totalOf(call.comm).add(call.count, call.busy(), call.bytes);
    }
    listener.call(call);
    for (MessagesInFlight.SentMessage message : thread.received) {
      listener.message(message.sender, message.sent, call);
    }
    thread.received.clear();
    return true;
  }

  /** Matches a receive or a probe. Returns false if its send may still come. */
  private boolean receive(ThreadReplay thread, ThreadReplay.CommEvent event, RankReplay sender) {
    RankReplay receiver = thread.state;
    MessagesInFlight.SentMessage message = messages.peek(receiver.rank, event);
    if (message == null) {
      return sender.liveThreads == 0;
    }
    long early = message.sent - thread.endTime();
    boolean sameHost = sender.clock == receiver.clock;
    if (early > (sameHost ? SKEW_WITHIN_A_HOST : SKEW_BETWEEN_HOSTS)) {
      return true;
    } else if (early > 0 && !sameHost) {
      receiver.clock.shift += early;
    }
    thread.endNoEarlierThan(message.sent);
    thread.waitedFor(message.sent, sender);
    if (event.kind == RecordKind.RECEIVE) {
      messages.remove(receiver.rank, event, message);
      thread.received.add(message);
    }
    return true;
  }

  private void unblock(RankReplay receiver, int sender) {
    for (int i = receiver.blocked.size() - 1; i >= 0; i--) {
      ThreadReplay thread = receiver.blocked.get(i);
      if (thread.event(thread.eventsDone).peer == sender) {
        ready.add(receiver.blocked.remove(i));
      }
    }
  }

  /**
   * If all threads are blocked, a send was not traced. The earliest receive then stays unmatched.
   */
  private boolean breakDeadlock() {
    threads.stream()
        .filter(thread -> thread.state.blocked.contains(thread))
        .min(SOONEST)
        .ifPresent(
            thread -> {
              thread.state.blocked.remove(thread);
              thread.eventsDone++;
              ready.add(thread);
            });
    return !ready.isEmpty();
  }

  private @Nullable RankReplay peer(ThreadReplay.CommEvent event) {
    return event.peer < 0 ? null : states[event.peer];
  }
}
