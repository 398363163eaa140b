package dev.convene.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition.Origin;
import dev.convene.ranklog.log.RecordKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Analyzes scripted logs, for which the right results are known. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AnalysisTest {
  private TraceFolder folder;

  @BeforeEach
  void open(@TempDir Path path) {
    folder = new TraceFolder(path);
  }

  @Test
  void waitsInAPipelineAreChargedToTheSlowStage() throws IOException {
    new ScriptedRank(folder, 0, 3, "a").send(100, 101, 1).end(110);
    new ScriptedRank(folder, 1, 3, "a").receive(0, 101, 0).send(104, 105, 2).end(110);
    new ScriptedRank(folder, 2, 3, "a").receive(0, 105, 1).end(110);

    assertThat(analyze().headlines().get(1))
        .startsWith("the others wait for rank 0 on a: they lost 200 ms");
    assertThat(milliseconds("causedSeconds")).containsExactly(200L, 4L, 0L);
    assertThat(milliseconds("waitingSeconds")).containsExactly(0L, 100L, 104L);
    assertThat(milliseconds("mpiSeconds")).containsExactly(1L, 102L, 105L);
  }

  @Test
  void aLongWaitAtTheStartDoesNotHideTheLaterOnes() throws IOException {
    new ScriptedRank(folder, 0, 3, "a").send(9000, 9000, 1).send(9100, 9100, 1).end(9200);
    new ScriptedRank(folder, 1, 3, "a")
        .receive(0, 9000, 0)
        .receive(9000, 9100, 0)
        .send(9100, 9100, 2)
        .end(9200);
    new ScriptedRank(folder, 2, 3, "a").receive(9000, 9100, 1).end(9200);
    analyze();

    assertThat(milliseconds("causedSeconds")).containsExactly(9200L, 0L, 0L);
  }

  /** Each delay reaches the next rank a step later, so no two neighbours wait at the same time. */
  @Test
  void aDelayThatSpreadsIsChargedToItsRootCause() throws IOException {
    int size = 12;
    ScriptedRank[] ranks = new ScriptedRank[size];
    for (int rank = 0; rank < size; rank++) {
      ranks[rank] = new ScriptedRank(folder, rank, size, "a");
    }
    long[] now = new long[size];
    for (int step = 0; step < 40; step++) {
      long[] sent = new long[size];
      Arrays.setAll(sent, rank -> now[rank] + (rank == 4 ? 120 : 100));
      for (int rank = 0; rank < size; rank++) {
        int[] neighbours = {(rank + 1) % size, (rank + size - 1) % size};
        now[rank] = sent[rank];
        for (int other : neighbours) {
          ranks[rank].send(now[rank], now[rank], other);
        }
        for (int other : neighbours) {
          long arrived = Math.max(now[rank], sent[other]);
          ranks[rank].receive(now[rank], arrived, other);
          now[rank] = arrived;
        }
      }
    }
    for (int rank = 0; rank < size; rank++) {
      ranks[rank].end(now[rank]);
    }

    assertThat(analyze().headlines().get(1)).startsWith("the others wait for rank 4");
    long waited = milliseconds("waitingSeconds").stream().mapToLong(time -> time).sum();
    assertThat(milliseconds("causedSeconds").get(4)).isEqualTo(waited);
  }

  @Test
  void aDelayIsCarriedThroughWorkButNotPastACollective() throws IOException {
    new ScriptedRank(folder, 0, 3, "a")
        .send(50, 50, 1)
        .barrier(90, 101, 0)
        .barrier(101, 132, 1)
        .end(132);
    new ScriptedRank(folder, 1, 3, "a")
        .receive(10, 50, 0)
        .barrier(100, 101, 0)
        .barrier(131, 132, 1)
        .end(132);
    new ScriptedRank(folder, 2, 3, "a").barrier(60, 101, 0).barrier(101, 132, 1).end(132);
    analyze();

    assertThat(milliseconds("causedSeconds")).containsExactly(40L + 40, 10L + 2 * 30, 0L);
  }

  @Test
  void aJobThatHungIsNotSaidToHaveWaitedForNobody() throws IOException {
    new ScriptedRank(folder, 0, 4, "a").hang(100, 2);
    new ScriptedRank(folder, 1, 4, "a").hang(100, 2);
    ScriptedRank aborting = new ScriptedRank(folder, 2, 4, "a").at(900);
    aborting.writer.enter(aborting.log.name("MPI_Abort", CallCategory.LIFECYCLE));
    new ScriptedRank(folder, 3, 4, "a").send(999, 1000, -1);

    assertThat(analyze().headlines().get(1))
        .startsWith(
            "ranks 0-1 were left waiting in MPI: calls that never returned took 1.80 s in all");
  }

  @Test
  void ranksThatTakeTurnsToBeLateAreNotNamed() throws IOException {
    for (int rank = 0; rank < 2; rank++) {
      new ScriptedRank(folder, rank, 2, "a")
          .barrier(rank == 0 ? 50 : 0, 51, 0)
          .barrier(rank == 1 ? 101 : 51, 102, 1)
          .end(102);
    }

    assertThat(analyze().headlines().get(1)).startsWith("no single rank holds the others up");
    assertThat(milliseconds("causedSeconds")).containsExactly(50L, 50L);
  }

  @Test
  void aLateReceiverAndFailedPollsCountAsWaiting() throws IOException {
    new ScriptedRank(folder, 0, 3, "a").send(0, 81, 2).end(100);
    new ScriptedRank(folder, 1, 3, "a")
        .call("MPI_Test", RecordKind.POLL, 0, 30, 2, 0)
        .call("MPI_Test", RecordKind.POLL, 40, 80, 2, 0)
        .receive(90, 91, 2)
        .end(100);
    new ScriptedRank(folder, 2, 3, "a").receive(80, 81, 0).send(90, 91, 1).end(100);
    analyze();

    assertThat(milliseconds("waitingSeconds")).containsExactly(80L, 70L, 0L);
    assertThat(milliseconds("causedSeconds")).containsExactly(0L, 0L, 150L);
  }

  @Test
  void aPollingLoopTakesLittleSpaceAndIsCountedExactly() throws IOException {
    new ScriptedRank(folder, "job", 0, 2, "a", 256 << 10)
        .poll(0, 1000, 1)
        .receive(1000, 1000, 1)
        .end(1000);
    new ScriptedRank(folder, 1, 2, "a").send(1000, 1000, 0).end(1000);

    assertThat(analyze().notes()).isEmpty();
    assertThat(summary().at("/calls/0").toString())
        .contains("\"MPI_Test\",\"count\":250000,\"seconds\":0.25,\"bytes\":0");
    assertThat(milliseconds("mpiSeconds")).containsExactly(250L, 0L);
    assertThat(milliseconds("causedSeconds")).containsExactly(0L, 250L);
  }

  @Test
  void aMeasuredOffsetIsApplied() throws IOException {
    new ScriptedRank(folder, 0, 2, "a").send(10, 11, 1).end(20);
    new ScriptedRank(folder, 1, 2, "b").receive(5008, 5013, 0).end(5020);
    Files.writeString(folder.logs().resolve("b.clock"), -5000 * ScriptedRank.MILLISECOND + "\n");
    analyze();

    assertThat(times("f").getFirst() - times("s").getFirst()).isCloseTo(3000, within(0.01));
  }

  @Test
  void noMessageArrivesBeforeItLeftThoughClocksDrift() throws IOException {
    ScriptedRank fast = new ScriptedRank(folder, 0, 2, "a");
    ScriptedRank slow = new ScriptedRank(folder, 1, 2, "b");
    for (long time = 1000; time < 100_000; time += 100) {
      long behind = 500 + time / 100;
      fast.send(time, time + 1, 1).receive(time + 1, time + 50, 1);
      slow.receive(time - behind, time + 10 - behind, 0)
          .send(time + 40 - behind, time + 41 - behind, 0);
    }
    analyze();

    List<Double> sent = times("s");
    List<Double> arrived = times("f");
    assertThat(sent).hasSize(2 * 990);
    for (int i = 0; i < sent.size(); i++) {
      assertThat(arrived.get(i) - sent.get(i)).as("message %d", i).isBetween(0.0, 25_000.0);
    }
  }

  @Test
  void receivesWhoseSendsWereNotTracedHoldNothingUp() throws IOException {
    new ScriptedRank(folder, 0, 2, "a").receive(0, 1, 1).send(2, 3, 1).end(900);
    new ScriptedRank(folder, 1, 2, "a").receive(0, 3, 0).send(800, 801, 0).end(900);
    analyze();

    assertThat(times("s")).containsExactly(2000.0);
    assertThat(times("X")).hasSize(4);
  }

  @Test
  void jobsThatAreSpawnedAtOnceFindTheirOwnParents() throws IOException {
    new ScriptedRank(folder, 0, 2, "a")
        .connect(300, 3, Origin.BY_SPAWNING)
        .send(400, 401, 0)
        .end(500);
    new ScriptedRank(folder, 1, 2, "a")
        .connect(200, 3, Origin.BY_SPAWNING)
        .send(400, 401, 0)
        .end(500);
    for (int child = 0; child < 2; child++) {
      new ScriptedRank(folder, "kid" + child, 0, 1, "b", 1 << 20)
          .connect(199 + 100 * child, 3, Origin.BY_BEING_SPAWNED)
          .receive(400, 402, 0)
          .end(500);
    }
    Files.writeString(folder.logs().resolve("b.clock"), "1000");
    analyze();

    assertThat(summary().get("communicators").findValues("groups"))
        .map(JsonNode::toString)
        .containsExactlyInAnyOrder("[[0],[3]]", "[[1],[2]]");
    assertThat(times("f")).hasSize(2);
  }

  @Test
  void aPartnerThatLeftNoLogIsAnUnknownMember() throws IOException {
    new ScriptedRank(folder, 0, 1, "a").connect(1, 3, Origin.BY_PORT).send(2, 3, 0).end(4);
    analyze();

    assertThat(summary().get("communicators").findValues("groups")).hasToString("[[[0],[-1]]]");
  }

  @Test
  void regionsNestAndTheirTotalsOutlastTheLimit() throws IOException {
    ScriptedRank rank = new ScriptedRank(folder, "job", 0, 1, "a", 256 << 10);
    Runnable all = rank.writer.beginRegion(rank.log.name("all", CallCategory.REGION));
    for (int step = 0; step < 5000; step++) {
      Runnable one =
          rank.at(4L * step).writer.beginRegion(rank.log.name("step", CallCategory.REGION));
      rank.barrier(4 * step + 1, 4 * step + 2, step).at(4 * step + 3);
      one.run();
    }
    all.run();
    rank.end(20_000);

    assertThat(analyze().notes())
        .singleElement()
        .asString()
        .startsWith("rank 0 reached --trace-limit");
    assertThat(summary().get("regions"))
        .map(
            region ->
                region.get("name").asText()
                    + " "
                    + region.get("count")
                    + " "
                    + region.get("seconds"))
        .containsExactly("all 1 19.999", "step 5000 15.0");
    assertThat(milliseconds("mpiSeconds")).containsExactly(5000L);
  }

  @Test
  void aTimeRangeLimitsTheTimelineAndNotTheTotals() throws IOException {
    new ScriptedRank(folder, 0, 1, "a").send(0, 1, -1).send(10, 11, -1).send(20, 21, -1).end(30);
    folder.analyze(Duration.ofMillis(5), Duration.ofMillis(15));

    assertThat(times("X")).containsExactly(10_000.0);
    assertThat(summary().at("/calls/0/count").asInt()).isEqualTo(3);
  }

  @Test
  void timesKeepEveryNanosecond() throws IOException {
    ScriptedRank rank = new ScriptedRank(folder, 0, 1, "a");
    long start = 1_728_000_000_007L;
    rank.atNanosecond(start).writer.enter(rank.log.name("MPI_Send", CallCategory.POINT_TO_POINT));
    rank.atNanosecond(start + 40).writer.leave();
    rank.log.finalized();
    analyze();

    assertThat(text("trace.json")).contains("\"ts\":1728000000.007,\"dur\":0.040,");
    assertThat(text("summary.json"))
        .contains("\"seconds\":1728.000000047", "\"seconds\":0.000000040");
  }

  @Test
  void theProgramsTextIsEscapedInEveryFile() throws IOException {
    String name = "</script><!-- \"a\" \\ & \n \u00e9 \u2028 \ud83d\ude00";
    ScriptedRank rank = new ScriptedRank(folder, 0, 1, "a");
    rank.writer.beginRegion(rank.log.name(name, CallCategory.REGION)).run();
    rank.end(1);
    analyze();

    String data = text("report.html").split("id=\"data\"[^>]*>", 2)[1].split("</script>", 2)[0];
    for (String json : List.of(data, text("summary.json"), text("trace.json"))) {
      assertThat(json).isASCII().doesNotContain("<", ">", "&");
      assertThat(new ObjectMapper().readTree(json).toString())
          .contains(new ObjectMapper().writeValueAsString(name));
    }
  }

  private String text(String file) throws IOException {
    return Files.readString(folder.path().resolve(file));
  }

  private TraceFolder.Conclusions analyze() throws IOException {
    return folder.analyze(Duration.ZERO, Duration.ofDays(1));
  }

  private JsonNode summary() throws IOException {
    return new ObjectMapper().readTree(folder.path().resolve("summary.json").toFile());
  }

  private List<Long> milliseconds(String field) throws IOException {
    return summary()
        .get("ranks")
        .valueStream()
        .map(rank -> Math.round(rank.get(field).asDouble() * 1000))
        .toList();
  }

  /** The timestamps of the events with this phase, in microseconds. */
  private List<Double> times(String phase) throws IOException {
    return new ObjectMapper()
        .readTree(folder.path().resolve("trace.json").toFile())
        .get("traceEvents")
        .valueStream()
        .filter(event -> event.get("ph").asText().equals(phase))
        .map(event -> event.get("ts").asDouble())
        .toList();
  }
}
