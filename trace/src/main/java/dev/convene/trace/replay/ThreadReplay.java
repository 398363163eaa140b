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

/** One thread's calls, read one at a time. It keeps its rank's totals as it goes. */
final class ThreadReplay {
  /** One thing that the current call did with another rank, or with all of a communicator. */
  static final class CommEvent {
    RecordKind kind = RecordKind.NONE;
    int comm;
    int peer;
    int tag;
  }

  final RankState state;
  final TimedCall call;

  /** The messages that the call has received. */
  final List<MessagesInFlight.SentMessage> received = new ArrayList<>();

  /** When its next step is due: the call's start, or once it is {@link #inCall}, its end. */
  long due;

  boolean inCall;

  /** How many of the call's deeds have been seen to their end. */
  int eventsDone;

  /** The last moment at which a rank that the call needs was still missing, and that rank. */
  long waitEnd;

  @Nullable RankState lateRank;

  /** The time in the fruitless tests just before this call, and when the first of them began. */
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

  ThreadReplay(RankState state, TimedCall.Track track, long traceEnd) throws IOException {
    this.state = state;
    this.traceEnd = traceEnd;
    rank = state.profile.rank();
    call = new TimedCall(track, rank.name(0));
    cursor = rank.log().calls(track.thread());
    more = cursor.advance();
  }

  int events() {
    return eventCount;
  }

  CommEvent event(int index) {
    return events.get(index);
  }

  /** Reads the next call, and tells of the regions that end before it. False at the end. */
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

  /** When the call ends, by its host's clock as that now stands. */
  long endTime() {
    return aligned(rawEnd);
  }

  /** Keeps the call from ending before this moment. */
  void endNoEarlierThan(long moment) {
    last = Math.max(last, moment);
  }

  void waitedFor(long until, RankState by) {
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
    failedPoll = cursor.kind() == RecordKind.POLL || cursor.kind() == RecordKind.POLLS;
    if (call.open) {
      state.profile.addOpenCall(call.track.thread(), call.name, call.comm, call.peer, rawStart);
    }
    eventCount = 0;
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

  /** A part's bytes are counted for the call that made its request. */
  private void readEvent() {
    RecordKind kind = cursor.kind();
    CallName name = rank.name(cursor.name());
    TracedComm comm = rank.comm(cursor.comm());
    int peer = rank.peer(cursor.comm(), cursor.peer());
    state.profile.total(name).bytes += cursor.bytes();
    call.bytes += cursor.bytes();
    if (kind == RecordKind.SEND && peer >= 0) {
      state.profile.sent(peer, cursor.bytes());
    }
    if (kind == RecordKind.RECEIVE && call.peer < 0) {
      call.peer = peer;
    }
    if (comm != null && kind != RecordKind.CALL && !failedPoll) {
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

  /** Its end stays on the rank's own clock until it is closed. */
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
