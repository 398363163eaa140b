package dev.convene.trace.report;

import dev.convene.trace.replay.Call;
import dev.convene.trace.replay.Observer;
import java.io.IOException;

/** The part of a trace that the timelines show, in nanoseconds since it began. */
public record Window(long from, long to) {
  /** Passes on to each of these what can be seen through it. */
  Observer before(Observer... observers) {
    return new Observer() {
      @Override
      public void call(Call call) throws IOException {
        if (shows(call)) {
          for (Observer observer : observers) {
            observer.call(call);
          }
        }
      }

      @Override
      public void region(Call region) throws IOException {
        if (shows(region)) {
          for (Observer observer : observers) {
            observer.region(region);
          }
        }
      }

      @Override
      public void message(Call.Track sender, long sent, Call receiver) throws IOException {
        if (sent >= from && receiver.end <= to) {
          for (Observer observer : observers) {
            observer.message(sender, sent, receiver);
          }
        }
      }
    };
  }

  private boolean shows(Call call) {
    return call.end >= from && call.start <= to;
  }
}
