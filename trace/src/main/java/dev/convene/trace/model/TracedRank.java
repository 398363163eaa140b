package dev.convene.trace.model;

import dev.convene.ranklog.log.LogFile;
import dev.convene.ranklog.log.LogHeader;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A rank with a usable log. It maps the log's local numbers and times to those of the trace. */
public final class TracedRank {
  /** A communicator, and the ranks that this one can send to in it. */
  @SuppressWarnings("ArrayRecordComponent")
  record CommView(TracedComm comm, int[] peers) {}

  private final int number;
  private final LogFile log;
  private final LogHeader header;
  private final CallName[] names;
  private final long offset;
  private final CommView[] views;
  private final long lastTime;

  /** {@code offset} turns its host's time of day into the trace's time. */
  TracedRank(int number, LogFile log, List<CallName> names, long offset, List<CommView> views)
      throws IOException {
    this.number = number;
    this.log = log;
    this.header = log.header();
    this.names = names.toArray(CallName[]::new);
    this.offset = offset;
    this.views = views.toArray(CommView[]::new);
    lastTime = time(log.lastTicks());
  }

  /** Its world rank. The ranks of a spawned job are numbered after those of earlier jobs. */
  public int number() {
    return number;
  }

  public LogFile log() {
    return log;
  }

  public LogHeader header() {
    return header;
  }

  /** Converts a time in its log to nanoseconds since the trace began. */
  public long time(long ticks) {
    return header.time(ticks) + offset;
  }

  /** Whether the rank is known not to have finalized. A truncated log cannot show that. */
  public boolean isUnfinished() {
    return header.finalized() == 0 && !log.isTruncated();
  }

  long lastTime() {
    return lastTime;
  }

  public CallName name(int index) {
    return names[index < names.length ? index : 0];
  }

  public @Nullable TracedComm comm(int id) {
    return id > 0 && id <= views.length ? views[id - 1].comm : null;
  }

  /** Converts a rank in one of this rank's communicators to a rank of the trace, or to -1. */
  public int peer(int comm, int rank) {
    if (comm <= 0 || comm > views.length) {
      return -1;
    }
    int[] peers = views[comm - 1].peers;
    return rank >= 0 && rank < peers.length ? peers[rank] : -1;
  }
}
