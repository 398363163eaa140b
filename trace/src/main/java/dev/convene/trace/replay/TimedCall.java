package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallSite;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.TracedComm;
import org.jspecify.annotations.Nullable;

/**
 * A call or a region, with times on the trace's common clock. A trace has millions of calls, so
 * each thread reuses one object.
 */
public final class TimedCall {
  /** One thread of one rank. Tracks are numbered from 0, in the order of their ranks. */
  public record Track(int number, int rank, int thread) {}

  public final Track track;
  public CallName name;

  /** Where the program made the call, if that is recorded. */
  public @Nullable CallSite site;

  public long start;
  public long end;

  /** The number of calls: more than 1 for merged failed polls, with {@link #idle} between them. */
  public int count;

  public long idle;

  /** Whether it never returned, and so is shown until the end of the trace. */
  public boolean open;

  /** For a region, its nesting depth, from 0. */
  public int depth;

  public @Nullable TracedComm comm;

  /** The world rank of the destination, source or root, or -1. */
  public int peer = -1;

  /** The bytes that it moved, including those of the requests that it started or completed. */
  public long bytes;

  /** The messages among those bytes. */
  public final Transfers transfers = new Transfers();

  /** How long it waited for a late rank, including the failed polls just before it. */
  public long waited;

  /** The root cause of that wait, or -1. */
  public int waitedFor = -1;

  TimedCall(Track track, CallName name) {
    this.track = track;
    this.name = name;
  }

  public long busy() {
    return Math.max(0, end - start - idle);
  }
}
