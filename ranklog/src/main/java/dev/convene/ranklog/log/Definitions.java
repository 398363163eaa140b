package dev.convene.ranklog.log;

import dev.convene.ranklog.log.Definition.Origin;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a rank noted of its communicators, in order, and the last name that it gave to each. */
public record Definitions(List<Definition> list, Map<Integer, String> labels) {
  /** Reads at most so many definitions. */
  public static Definitions of(LogFile log, int most) throws IOException {
    List<Definition> list = new ArrayList<>();
    Map<Integer, String> labels = new HashMap<>();
    List<Definition.Run> runs = new ArrayList<>();
    ByteArrayOutputStream label = new ByteArrayOutputStream();
    for (Cursor at = log.calls(Layout.DEFINITIONS); list.size() < most && at.advance(); ) {
      switch (at.kind()) {
        case MEMBERS ->
            runs.add(
                new Definition.Run(at.tag() != 0, at.comm(), at.start(), at.end(), at.bytes()));
        case DEFINE -> {
          if (at.tag() < 0 || at.tag() >= Origin.ALL.size()) {
            throw log.damaged("a communicator has the origin " + at.tag());
          }
          Origin origin = Origin.ALL.get(at.tag());
          list.add(
              new Definition(
                  at.comm(), at.peer(), origin, at.start(), at.name(), List.copyOf(runs)));
          runs.clear();
        }
        case LABEL -> {
          if (!at.isPart() || label.size() > Layout.TEXT_BYTES) {
            label.reset();
          }
          label.writeBytes(at.label());
          labels.put(
              at.comm(), Prelude.text(ByteBuffer.wrap(label.toByteArray()), 0, label.size()));
        }
        default -> throw log.damaged("a call is among the communicators");
      }
    }
    return new Definitions(list, labels);
  }
}
