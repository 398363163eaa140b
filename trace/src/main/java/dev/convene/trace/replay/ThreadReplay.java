package dev.convene.trace.replay;

import dev.convene.ranklog.log.RecordCursor;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thread's position in the replay. It reads the thread's calls one at a time, and adds each to
 * the rank's profile. {@link Replay} calls {@link #next}, {@link #begin} and {@link #end} for each.
 */
final class ThreadReplay {
  /**
   * One communication of the current call: a send, a receive, a probe or a step of a collective.
   */
  static final class CommEvent {
    RecordKind kind = RecordKind.NONE;
    int comm;
    int peer;
    int tag;
  }

  final RankReplay state;
  final TimedCall call;

  /** The messages that the call has received. */
  final List<MessagesInFlight.SentMessage> received = new ArrayList<>();

  /** The time of its next step: the call's start, or its end once {@link #inCall} is set. */
  long due;

  boolean inCall;

  /** How many of the call's events have been completed. A blocked thread resumes from here. */
  int eventsDone;

  /** When the latest rank that the call depends on arrived. {@link #lateRank} is that rank. */
  long waitEnd;

  @Nullable RankReplay lateRank;

  /**
   * The time spent in the failed polls just before this call, which began at {@link #pollingSince}.
   */
  long pollTime;

  long pollingSince;

  private final TracedRank rank;
  private final RecordCursor cursor;
  private final long traceEnd;
  private final List<CommEvent> events = new ArrayList<>();
  private final Deque<TimedCall> regions = new ArrayDeque<>();
  private int eventCount;
  private boolean more;
  private boolean failedPoll;
  private long rawStart;
  private long rawEnd;
  private long last = Long.MIN_VALUE;

  ThreadReplay(RankReplay state, TimedCall.Track track, long traceEnd) throws IOException {
    this.state = state;
    this.traceEnd = traceEnd;
    rank = state.profile.rank();
    call = new TimedCall(track, rank.name(0));
    cursor = rank.log().calls(track.thread());
    more = cursor.advance();
  }

  int eventCount() {
    return eventCount;
  }

  CommEvent event(int index) {
    return events.get(index);
  }

  /** Reads the next call, and reports the regions that end before it. Returns false at the end. */
  boolean next(ReplayListener listener) throws IOException {
    for (;
        more && (cursor.kind() == RecordKind.REGION || cursor.isPart());
        more = cursor.advance()) {
      if (!cursor.isPart()) {
        openRegion(listener);
      }
    }
    closeRegions(more ? rank.time(cursor.start()) : Long.MAX_VALUE, listener);
    if (!more) {
      return false;
    }
    readCall();
    inCall = false;
    due = aligned(rawStart);
    return true;
  }

  void begin() {
    last = aligned(rawStart);
    call.start = last;
    call.waited = 0;
    call.waitedFor = -1;
    lateRank = null;
    waitEnd = Long.MIN_VALUE;
    eventsDone = 0;
    inCall = true;
    due = endTime();
  }

  /** When the call ends, with the current correction of its host's clock. */
  long endTime() {
    return aligned(rawEnd);
  }

  void endNoEarlierThan(long moment) {
    last = Math.max(last, moment);
  }

  /**
   * Notes that the call depended on a rank that arrived at {@code until}. The latest arrival
   * counts.
   */
  void waitedFor(long until, RankReplay by) {
    if (until > waitEnd && by != state) {
      waitEnd = until;
      lateRank = by;
    }
  }

  void end() {
    last = call.end;
    pollingSince = pollTime == 0 ? call.start : pollingSince;
    pollTime = failedPoll ? pollTime + call.busy() : 0;
  }

  /** Applies the host's clock correction. A thread's times never go backwards. */
  private long aligned(long raw) {
    return Math.max(last, raw + state.clock.shift);
  }

  private void readCall() throws IOException {
    read(call);
    rawStart = call.start;
    rawEnd = call.end;
    call.comm = rank.comm(cursor.comm());
    call.peer = rank.peer(cursor.comm(), cursor.peer());
    call.bytes = 0;
    call.site = cursor.site();
    failedPoll = cursor.kind() == RecordKind.POLL || cursor.kind() == RecordKind.POLLS;
    if (call.open) {
      state.profile.addOpenCall(call.track.thread(), call.name, call.comm, call.peer, rawStart);
    }
    eventCount = 0;
    call.transfers.clear();
    do {
      readEvent();
      more = cursor.advance();
    } while (more && cursor.isPart());
  }

  private void read(TimedCall into) {
    into.name = rank.name(cursor.name());
    into.open = cursor.end() == 0;
    into.start = rank.time(cursor.start());
    into.end = Math.max(into.start, into.open ? traceEnd : rank.time(cursor.end()));
    into.count = cursor.count();
    into.idle = into.count == 1 ? 0 : Math.max(0, rank.header().nanoseconds(cursor.idle()));
    state.profile.total(into.name).add(into.count, into.busy(), 0);
  }

  /**
   * Reads a call's own record or one of its parts. A part's bytes count for the call that created
   * the request.
   */
  private void readEvent() throws IOException {
    RecordKind kind = cursor.kind();
    CallName name = rank.name(cursor.name());
    TracedComm comm = rank.comm(cursor.comm());
    int peer = rank.peer(cursor.comm(), cursor.peer());
    state.profile.total(name).bytes += cursor.bytes();
    call.bytes += cursor.bytes();
    call.transfers.add(kind, peer, cursor.bytes());
    if (kind == RecordKind.SEND && peer >= 0) {
      state.profile.sent(peer, cursor.bytes());
    }
    if (kind == RecordKind.RECEIVE && call.peer < 0) {
      call.peer = peer;
    }
    if (communicates(kind) && comm != null && !failedPoll) {
      if (eventCount == events.size()) {
        events.add(new CommEvent());
      }
      CommEvent event = events.get(eventCount++);
      event.kind = kind;
      event.comm = comm.number();
      event.peer = peer;
      event.tag = cursor.tag();
    }
  }

  private boolean communicates(RecordKind kind) throws IOException {
    return switch (kind) {
      case SEND, SENT, RECEIVE, PROBE, COLLECTIVE, BEGIN, FINISH -> true;
      case CALL, POLL, POLLS -> false;
      case NONE, REGION, BLOCK, DEFINE, MEMBERS, LABEL, TEXT, CODE, SITE ->
          throw rank.log().damaged("a record of kind " + kind + " is in the place of a call");
    };
  }

  /** Opens a region. Its end gets the clock correction only when it is closed. */
  private void openRegion(ReplayListener listener) throws IOException {
    TimedCall region = new TimedCall(call.track, call.name);
    read(region);
    closeRegions(region.start, listener);
    last = aligned(region.start);
    region.start = last;
    region.depth = regions.size();
    regions.push(region);
  }

  private void closeRegions(long before, ReplayListener listener) throws IOException {
    while (!regions.isEmpty() && regions.element().end <= before) {
      TimedCall region = regions.pop();
      last = aligned(region.end);
      region.end = last;
      listener.region(region);
    }
  }
}
