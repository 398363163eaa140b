package dev.convene.trace.replay;

import dev.convene.trace.model.CallName;
import dev.convene.trace.model.TracedComm;
import org.jspecify.annotations.Nullable;

/** A call or a region on the common clock. There are millions, so one object serves for many. */
public final class TimedCall {
  /** One thread of one rank. Tracks are numbered from 0, in the order of their ranks. */
  public record Track(int number, int rank, int thread) {}

  public final Track track;
  public CallName name;
  public long start;
  public long end;

  /** More than 1 for a quick run of fruitless tests, between which {@link #idle} passed. */
  public int count;

  public long idle;

  /** Whether it never returned, and so is shown until the end of the trace. */
  public boolean open;

  /** For a region, the number of others around it. */
  public int depth;

  public @Nullable TracedComm comm;

  /** The world rank of the destination, source or root, or -1. */
  public int peer = -1;

  /** All that it moved, also for the requests that it started or completed. */
  public long bytes;

  /** How long it waited for a rank that was late, with the fruitless tests before it. */
  public long waited;

  /** That rank. */
  public int waitedFor = -1;

  TimedCall(Track track, CallName name) {
    this.track = track;
    this.name = name;
  }

  public long busy() {
    return Math.max(0, end - start - idle);
  }
}
