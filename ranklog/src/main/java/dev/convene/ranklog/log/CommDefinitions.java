package dev.convene.ranklog.log;

import dev.convene.ranklog.log.CommDefinition.Origin;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A log's communicator definitions in order, and the last name that the rank set for each.
 *
 * @param hasMore whether the log has definitions beyond those of the list
 */
public record CommDefinitions(
    List<CommDefinition> list, Map<Integer, String> labels, boolean hasMore) {
  /** Reads at most {@code limit} definitions. */
  public static CommDefinitions read(LogFile log, int limit) throws IOException {
    List<CommDefinition> list = new ArrayList<>();
    Map<Integer, String> labels = new HashMap<>();
    List<CommDefinition.MemberRange> ranges = new ArrayList<>();
    ByteArrayOutputStream label = new ByteArrayOutputStream();
    for (RecordCursor cursor = log.calls(LogFormat.DEFINITIONS); cursor.advance(); ) {
      switch (cursor.kind()) {
        case MEMBERS ->
            ranges.add(
                new CommDefinition.MemberRange(
                    cursor.tag() != 0,
                    cursor.comm(),
                    cursor.start(),
                    cursor.end(),
                    cursor.bytes()));
        case DEFINE -> {
          if (list.size() == limit) {
            return new CommDefinitions(list, labels, true);
          } else if (cursor.tag() < 0 || cursor.tag() >= Origin.ALL.size()) {
            throw log.damaged("a communicator has the origin " + cursor.tag());
          }
          Origin origin = Origin.ALL.get(cursor.tag());
          list.add(
              new CommDefinition(
                  cursor.comm(),
                  cursor.peer(),
                  origin,
                  cursor.start(),
                  cursor.name(),
                  List.copyOf(ranges)));
          ranges.clear();
        }
        case LABEL -> {
          if (!cursor.isPart() || label.size() > LogFormat.TEXT_BYTES) {
            label.reset();
          }
          label.writeBytes(cursor.label());
          labels.put(
              cursor.comm(),
              PreambleReader.text(ByteBuffer.wrap(label.toByteArray()), 0, label.size()));
        }
        case TEXT, CODE, SITE -> {} // CallSites reads these.
        default -> throw log.damaged("a call is among the communicators");
      }
    }
    return new CommDefinitions(list, labels, false);
  }
}
