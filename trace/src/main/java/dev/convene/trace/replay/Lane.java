package dev.convene.trace.replay;

import dev.convene.ranklog.log.RecordCursor;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.trace.model.Comm;
import dev.convene.trace.model.Name;
import dev.convene.trace.model.Rank;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thread's calls, read one at a time. It keeps its rank's totals as it goes. */
final class Lane {
  /** One thing that the current call did with another rank, or with all of a communicator. */
  static final class Deed {
    RecordKind kind = RecordKind.NONE;
    int comm;
    int peer;
    int tag;
  }

  final Player player;
  final Call call;

  /** The messages that the call has received. */
  final List<Mail.Message> arrivals = new ArrayList<>();

  /** When its next step is due: the call's start, or once it is {@link #inside}, its end. */
  long due;

  boolean inside;

  /** How many of the call's deeds have been seen to their end. */
  int settled;

  /** The last moment at which a rank that the call needs was still missing, and that rank. */
  long heldUntil;

  @Nullable Player heldBy;

  /** The time in the fruitless tests just before this call, and when the first of them began. */
  long polled;

  long pollingSince;

  private final Rank rank;
  private final RecordCursor cursor;
  private final long traceEnd;
  private final List<Deed> deeds = new ArrayList<>();
  private final Deque<Call> regions = new ArrayDeque<>();
  private int deedCount;
  private boolean more;
  private boolean fruitless;
  private long rawStart;
  private long rawEnd;
  private long last = Long.MIN_VALUE;

  Lane(Player player, Call.Track track, long traceEnd) throws IOException {
    this.player = player;
    this.traceEnd = traceEnd;
    rank = player.account.rank();
    call = new Call(track, rank.name(0));
    cursor = rank.log().calls(track.thread());
    more = cursor.advance();
  }

  int deeds() {
    return deedCount;
  }

  Deed deed(int index) {
    return deeds.get(index);
  }

  /** Reads the next call, and tells of the regions that end before it. False at the end. */
  boolean next(Observer observer) throws IOException {
    for (;
        more && (cursor.kind() == RecordKind.REGION || cursor.isPart());
        more = cursor.advance()) {
      if (!cursor.isPart()) {
        openRegion(observer);
      }
    }
    closeRegions(more ? rank.time(cursor.start()) : Long.MAX_VALUE, observer);
    if (!more) {
      return false;
    }
    readCall();
    inside = false;
    due = aligned(rawStart);
    return true;
  }

  void begin() {
    last = aligned(rawStart);
    call.start = last;
    call.waited = 0;
    call.culprit = -1;
    heldBy = null;
    heldUntil = Long.MIN_VALUE;
    settled = 0;
    inside = true;
    due = ending();
  }

  /** When the call ends, by its host's clock as that now stands. */
  long ending() {
    return aligned(rawEnd);
  }

  /** Keeps the call from ending before this moment. */
  void holdTo(long moment) {
    last = Math.max(last, moment);
  }

  void heldUp(long until, Player by) {
    if (until > heldUntil && by != player) {
      heldUntil = until;
      heldBy = by;
    }
  }

  void end() {
    last = call.end;
    pollingSince = polled == 0 ? call.start : pollingSince;
    polled = fruitless ? polled + call.busy() : 0;
  }

  private long aligned(long raw) {
    return Math.max(last, raw + player.clock.shift);
  }

  private void readCall() throws IOException {
    read(call);
    rawStart = call.start;
    rawEnd = call.end;
    call.comm = rank.comm(cursor.comm());
    call.peer = rank.peer(cursor.comm(), cursor.peer());
    call.bytes = 0;
    fruitless = cursor.kind() == RecordKind.POLL || cursor.kind() == RecordKind.POLLS;
    if (call.open) {
      player.account.leftOpen(call.track.thread(), call.name, call.comm, call.peer, rawStart);
    }
    deedCount = 0;
    do {
      readDeed();
      more = cursor.advance();
    } while (more && cursor.isPart());
  }

  private void read(Call into) {
    into.name = rank.name(cursor.name());
    into.open = cursor.end() == 0;
    into.start = rank.time(cursor.start());
    into.end = Math.max(into.start, into.open ? traceEnd : rank.time(cursor.end()));
    into.count = cursor.count();
    into.idle = into.count == 1 ? 0 : Math.max(0, rank.header().nanoseconds(cursor.idle()));
    player.account.total(into.name).add(into.count, into.busy(), 0);
  }

  /** A part's bytes are counted for the call that made its request. */
  private void readDeed() {
    RecordKind kind = cursor.kind();
    Name name = rank.name(cursor.name());
    Comm comm = rank.comm(cursor.comm());
    int peer = rank.peer(cursor.comm(), cursor.peer());
    player.account.total(name).bytes += cursor.bytes();
    call.bytes += cursor.bytes();
    if (kind == RecordKind.SEND && peer >= 0) {
      player.account.sent(peer, cursor.bytes());
    }
    if (kind == RecordKind.RECEIVE && call.peer < 0) {
      call.peer = peer;
    }
    if (comm != null && kind != RecordKind.CALL && !fruitless) {
      if (deedCount == deeds.size()) {
        deeds.add(new Deed());
      }
      Deed deed = deeds.get(deedCount++);
      deed.kind = kind;
      deed.comm = comm.number();
      deed.peer = peer;
      deed.tag = cursor.tag();
    }
  }

  /** Its end stays on the rank's own clock until it is closed. */
  private void openRegion(Observer observer) throws IOException {
    Call region = new Call(call.track, call.name);
    read(region);
    closeRegions(region.start, observer);
    last = aligned(region.start);
    region.start = last;
    region.depth = regions.size();
    regions.push(region);
  }

  private void closeRegions(long before, Observer observer) throws IOException {
    while (!regions.isEmpty() && regions.element().end <= before) {
      Call region = regions.pop();
      last = aligned(region.end);
      region.end = last;
      observer.region(region);
    }
  }
}
