package dev.convene.trace.report;

import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The messages on the page. Where there are too many, it keeps those that were waited for longest.
 */
final class HtmlArrows implements ReplayListener {
  private static final int MAX_ARROWS = 30_000;

  private record Arrow(int from, long sent, int to, long arrived, long waited) {}

  private final List<Arrow> arrows = new ArrayList<>();
  private long leastWait;

  @Override
  public void message(TimedCall.Track sender, long sent, TimedCall receiver) {
    long waited = Math.clamp(sent - receiver.start, 0, Long.MAX_VALUE / 4);
    if (waited >= leastWait) {
      arrows.add(new Arrow(sender.number(), sent, receiver.track.number(), receiver.end, waited));
    }
    while (arrows.size() > MAX_ARROWS) {
      leastWait = Math.max(1000, 2 * leastWait);
      arrows.removeIf(arrow -> arrow.waited() < leastWait);
    }
  }

  void write(Json json) throws IOException {
    json.key("leastWait").number(leastWait).key("arrows").open('[');
    for (Arrow arrow : arrows) {
      json.numbers(arrow.from(), arrow.to(), arrow.sent(), arrow.arrived() - arrow.sent());
    }
    json.close(']');
  }
}
