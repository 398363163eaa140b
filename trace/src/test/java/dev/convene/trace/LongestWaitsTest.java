package dev.convene.trace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.RecordKind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Waits are added up by source line over all ranks, and reach all three summaries. */
class LongestWaitsTest {
  @Test
  void theLongestLinesComeFirst(@TempDir Path root) throws IOException {
    TraceFolder folder = new TraceFolder(root);
    new ScriptedRank(folder, 0, 3, "host")
        .barrier(100, 101, 0)
        .barrier(401, 402, 1)
        .barrier(452, 453, 2)
        .barrier(454, 455, 3)
        .end(500);
    for (int number = 1; number < 3; number++) {
      ScriptedRank rank = new ScriptedRank(folder, number, 3, "host");
      barrier(rank, 0, 101, 0, "App.java", 10);
      barrier(rank, 101, 402, 1, "App.java", 20);
      barrier(rank, 402, 453, 2, "Bare", 0);
      barrier(rank, 453, 455, 3, "App.java", 40);
      rank.end(500);
    }

    String sentence =
        "the longest waits are in MPI_Barrier at App.java:20 (600 ms), MPI_Barrier at App.java:10 (200 ms),"
            + " MPI_Barrier from step (100 ms); Bare has no line numbers, so build it with -g";
    assertThat(folder.analyze(Duration.ZERO, Duration.ofDays(1)).headlines().get(2))
        .isEqualTo(sentence);
    assertThat(root.resolve("report.html")).content().contains(sentence);
    var rows =
        new ObjectMapper().readTree(root.resolve("summary.json").toFile()).get("longestWaits");
    assertThat(rows.findValuesAsText("line")).containsExactly("20", "10", "40");
    assertThat(rows.get(0))
        .hasToString(
            """
            {"name":"MPI_Barrier","file":"App.java","line":20,"function":"step","count":2,"seconds":0.6,"ranks":[1,2]}\
            """);
  }

  @Test
  void aCallFromOneSiteTooManyHasNoLine(@TempDir Path root) throws IOException {
    TraceFolder folder = new TraceFolder(root);
    new ScriptedRank(folder, 0, 2, "host").barrier(200, 201, 0).barrier(301, 302, 1).end(400);
    ScriptedRank rank = new ScriptedRank(folder, 1, 2, "host");
    int name = rank.log.name("MPI_Barrier", CallCategory.COLLECTIVE);
    for (int line = 1; line < 65_024; line++) {
      rank.log.site(name, "App.java", line, "step");
    }
    barrier(rank, 0, 201, 0, "App.java", 65_024);
    barrier(rank, 201, 302, 1, "App.java", 65_025);
    rank.end(400);

    assertThat(folder.analyze(Duration.ZERO, Duration.ofDays(1)).headlines().get(2))
        .endsWith("at App.java:65024 (200 ms), MPI_Barrier (100 ms); no line was recorded");
  }

  private static void barrier(
      ScriptedRank rank, long start, long end, int number, String file, int line) {
    rank.at(start).writer.enter(rank.log.name("MPI_Barrier", CallCategory.COLLECTIVE));
    rank.writer.describe(RecordKind.COLLECTIVE, CommDefinition.WORLD, -1, number);
    rank.at(end).writer.leave(0, name -> rank.log.site(name, file, line, "step"));
  }
}
