package dev.convene.trace.report;

import static dev.convene.trace.report.JsonGenerators.writeNumbers;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The message arrows of the page's timeline. If there are too many, it keeps the messages with the
 * longest late-sender waits.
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

  @Override
  public boolean clipsMessages() {
    return true;
  }

  void write(JsonGenerator json) throws IOException {
    json.writeNumberField("leastWait", leastWait);
    json.writeArrayFieldStart("arrows");
    for (Arrow arrow : arrows) {
      writeNumbers(json, arrow.from(), arrow.to(), arrow.sent(), arrow.arrived() - arrow.sent());
    }
    json.writeEndArray();
  }
}
