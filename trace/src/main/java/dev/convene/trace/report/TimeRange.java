package dev.convene.trace.report;

import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import java.io.IOException;

/** The time range that the timelines show, in nanoseconds since the trace began. */
public record TimeRange(long from, long to) {
  /** A listener that forwards only what lies in this range. */
  ReplayListener filter(ReplayListener... listeners) {
    return new ReplayListener() {
      @Override
      public void call(TimedCall call) throws IOException {
        if (overlaps(call)) {
          for (ReplayListener listener : listeners) {
            listener.call(call);
          }
        }
      }

      @Override
      public void region(TimedCall region) throws IOException {
        if (overlaps(region)) {
          for (ReplayListener listener : listeners) {
            listener.region(region);
          }
        }
      }

      @Override
      public void message(TimedCall.Track sender, long sent, TimedCall receiver)
          throws IOException {
        boolean inside = sent >= from && receiver.end <= to;
        boolean overlaps = receiver.end >= from && sent <= to;
        for (ReplayListener listener : listeners) {
          if (listener.clipsMessages() ? overlaps : inside) {
            listener.message(sender, sent, receiver);
          }
        }
      }
    };
  }

  private boolean overlaps(TimedCall call) {
    return call.end >= from && call.start <= to;
  }
}
