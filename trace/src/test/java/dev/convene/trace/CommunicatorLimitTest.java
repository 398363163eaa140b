package dev.convene.trace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.RecordKind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A rank that creates the most communicators that a trace tells apart, and one that creates more.
 */
class CommunicatorLimitTest {
  @Test
  void allAreToldApartUpToTheLimit(@TempDir Path path) throws IOException {
    TraceFolder folder = traceWith(100_000, path);

    assertThat(folder.analyze(Duration.ZERO, Duration.ofDays(1)).notes()).isEmpty();
    assertThat(barrier(folder).findValue("comm")).isNotNull();
  }

  @Test
  void oneMoreIsNotedAndItsCallsHaveNoCommunicator(@TempDir Path path) throws IOException {
    TraceFolder folder = traceWith(100_001, path);

    assertThat(folder.analyze(Duration.ZERO, Duration.ofDays(1)).notes())
        .singleElement()
        .asString()
        .contains("only the first 100,000 are told apart");
    assertThat(barrier(folder).findValue("comm")).isNull();
  }

  private static JsonNode barrier(TraceFolder folder) throws IOException {
    return new ObjectMapper()
        .readTree(folder.path().resolve("trace.json").toFile())
        .get("traceEvents")
        .valueStream()
        .filter(event -> event.path("name").asText().equals("MPI_Barrier"))
        .findFirst()
        .orElseThrow();
  }

  /** The rank duplicates its world so many times, and enters a barrier on the last duplicate. */
  private static TraceFolder traceWith(int created, Path path) throws IOException {
    TraceFolder folder = new TraceFolder(path);
    ScriptedRank rank = new ScriptedRank(folder, 0, 1, "a");
    List<CommDefinition.MemberRange> members =
        CommDefinition.MemberRange.of(false, CommDefinition.WORLD, 0);
    int last = CommDefinition.SELF + created;
    for (int id = CommDefinition.SELF + 1; id <= last; id++) {
      rank.log.define(
          new CommDefinition(
              id,
              CommDefinition.WORLD,
              CommDefinition.Origin.AS_INTRA,
              rank.log.ticks(),
              0,
              members));
    }
    rank.at(1).writer.enter(rank.log.name("MPI_Barrier", CallCategory.COLLECTIVE));
    rank.writer.describe(RecordKind.COLLECTIVE, last, -1, 0);
    rank.at(2).writer.leave();
    rank.end(3);
    return folder;
  }
}
