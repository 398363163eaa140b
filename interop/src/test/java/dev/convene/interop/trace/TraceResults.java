package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The result files of a traced job, in the sandbox's folder {@code t}. */
record TraceResults(Path folder, JsonNode summary) {
  static TraceResults in(Sandbox sandbox) {
    return new TraceResults(sandbox.file("t"), read(sandbox.file("t/summary.json")));
  }

  /** A rank's calls by name, each as "count/bytes". */
  Map<String, String> calls(int rank) {
    Map<String, String> calls = new TreeMap<>();
    for (JsonNode call : summary.get("calls")) {
      if (call.get("rank").asInt() == rank) {
        calls.put(call.get("name").asText(), call.get("count") + "/" + call.get("bytes"));
      }
    }
    return calls;
  }

  /** Some fields of each row of a section, with blanks between them. */
  List<String> rows(String section, String... fields) {
    return summary
        .get(section)
        .valueStream()
        .map(
            row ->
                Stream.of(fields)
                    .map(row::path)
                    .map(value -> value.isTextual() ? value.asText() : value.toString())
                    .collect(Collectors.joining(" "))
                    .strip())
        .toList();
  }

  /** The events of trace.json that have this phase. */
  List<JsonNode> events(String phase) {
    return read(folder.resolve("trace.json"))
        .get("traceEvents")
        .valueStream()
        .filter(event -> event.get("ph").asText().equals(phase))
        .toList();
  }

  /** Asserts that there are so many arrows, each forward in time and from one call to another. */
  void assertArrows(int count) {
    Map<Long, JsonNode> starts = new HashMap<>();
    events("s").forEach(start -> starts.put(start.get("id").asLong(), start));
    List<JsonNode> slices = events("X");
    List<JsonNode> ends = events("f");
    assertThat(starts).hasSize(count);
    assertThat(ends).hasSize(count);
    for (JsonNode end : ends) {
      JsonNode start = starts.get(end.get("id").asLong());
      assertThat(nanos(end, "ts")).isGreaterThanOrEqualTo(nanos(start, "ts"));
      assertThat(slices)
          .anyMatch(slice -> holds(slice, start))
          .anyMatch(slice -> holds(slice, end));
    }
  }

  private static boolean holds(JsonNode slice, JsonNode point) {
    long after = nanos(point, "ts") - nanos(slice, "ts");
    return slice.get("tid").equals(point.get("tid")) && after >= 0 && after <= nanos(slice, "dur");
  }

  private static long nanos(JsonNode event, String field) {
    return Math.round(event.get(field).asDouble() * 1000);
  }

  private static JsonNode read(Path file) {
    try {
      return new ObjectMapper().readTree(file.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
