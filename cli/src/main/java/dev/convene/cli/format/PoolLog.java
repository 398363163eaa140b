package dev.convene.cli.format;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@code convene pool log}: prints a lasting pool's event log, as text or as it is stored. */
public final class PoolLog {
  private static final JsonFactory JSON = new JsonFactory();
  private static final String NO_END = "did not record its end, as after SIGKILL or on a full disk";

  private final boolean json;
  private boolean ended = true;
  private String pid = "";

  PoolLog(boolean json) {
    this.json = json;
  }

  public static void print(String pool, Caller caller, boolean json) throws JobException {
    String path = EventLog.pathOf(pool, caller.environment());
    List<String> files =
        EventLog.filesOf(path).stream().filter(file -> new File(file).exists()).toList();
    if (files.isEmpty()) {
      throw new JobException(
          "no pool "
              + RawText.quoted(pool)
              + " has left a log on this host, at "
              + RawText.quoted(path));
    }
    PoolLog log = new PoolLog(json);
    for (String file : files) {
      StandardStreams.print(log.read(file, caller.files().read(file)));
    }
    // A pool that was started with another TMPDIR is found only by its process.
    if (!log.ended && !RunningPools.lasting().contains(pool) && !RunningPools.isConvene(log.pid)) {
      StandardStreams.sayNow("the pool no longer runs, and " + NO_END);
    }
  }

  /** What is printed of the log's next file. */
  String read(String file, byte[] bytes) throws JobException {
    StringBuilder text = new StringBuilder();
    for (String line : RawText.decode(bytes).lines().toList()) {
      Map<String, String> event = fields(line);
      if (event.containsKey("version")) {
        checkVersion(file, event.get("version"));
        String kind = event.getOrDefault("event", "");
        if (kind.equals("pool-started")) {
          pid = event.getOrDefault("pid", "");
          text.append(ended || json ? "" : "the pool before " + NO_END + "\n");
        }
        text.append(json ? line : format(event)).append('\n');
        ended = kind.equals("pool-ended");
      }
    }
    return text.toString();
  }

  private static void checkVersion(String file, String version) throws JobException {
    if (!version.equals(String.valueOf(EventLog.VERSION))) {
      throw new JobException(
          "a later Convene wrote "
              + RawText.quoted(file)
              + ", in version "
              + RawText.printable(version)
              + " of the log");
    }
  }

  private static String format(Map<String, String> event) {
    String time = RawText.printable(event.getOrDefault("time", ""));
    return event
        .getOrDefault("message", "")
        .lines()
        .map(RawText::printable)
        .collect(joining("\n" + " ".repeat(time.length() + 2), time + "  ", ""));
  }

  /** A line's fields as texts. A line that a kill has cut short has none. */
  private static Map<String, String> fields(String line) {
    Map<String, String> fields = new HashMap<>();
    try (JsonParser parser = JSON.createParser(line)) {
      for (parser.nextToken(); parser.nextToken() == JsonToken.FIELD_NAME; parser.skipChildren()) {
        parser.nextToken();
        fields.put(parser.currentName(), parser.getText());
      }
    } catch (IOException torn) {
      fields.clear();
    }
    return fields;
  }
}
