package dev.convene.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.ranklog.log.Definition.Origin;
import dev.convene.ranklog.log.Kind;
import dev.convene.ranklog.log.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Logs whose every moment is known, and so is the right answer. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AnalysisTest {
  private TraceFolder folder;

  @BeforeEach
  void open(@TempDir Path path) {
    folder = new TraceFolder(path);
  }

  @Test
  void theBlameInAPipelineEndsAtTheSlowStage() throws IOException {
    new Script(folder, 0, 3, "a").send(100, 101, 1).end(110);
    new Script(folder, 1, 3, "a").receive(0, 101, 0).send(104, 105, 2).end(110);
    new Script(folder, 2, 3, "a").receive(0, 105, 1).end(110);

    assertThat(analyze().headlines().get(1))
        .startsWith("the others wait for rank 0 on a: they lost 200 ms");
    assertThat(milliseconds("causedSeconds")).containsExactly(200L, 4L, 0L);
    assertThat(milliseconds("waitingSeconds")).containsExactly(0L, 100L, 104L);
    assertThat(milliseconds("mpiSeconds")).containsExactly(1L, 102L, 105L);
  }

  @Test
  void aLongWaitAtTheStartDoesNotHideTheLaterOnes() throws IOException {
    new Script(folder, 0, 3, "a").send(9000, 9000, 1).send(9100, 9100, 1).end(9200);
    new Script(folder, 1, 3, "a")
        .receive(0, 9000, 0)
        .receive(9000, 9100, 0)
        .send(9100, 9100, 2)
        .end(9200);
    new Script(folder, 2, 3, "a").receive(9000, 9100, 1).end(9200);
    analyze();

    assertThat(milliseconds("causedSeconds")).containsExactly(9200L, 0L, 0L);
  }

  @Test
  void ranksThatTakeTurnsToBeLateAreNotNamed() throws IOException {
    for (int rank = 0; rank < 2; rank++) {
      new Script(folder, rank, 2, "a")
          .call("MPI_Barrier", Kind.COLLECTIVE, rank == 0 ? 50 : 0, 51, -1, 0)
          .call("MPI_Barrier", Kind.COLLECTIVE, rank == 1 ? 101 : 51, 102, -1, 1)
          .end(102);
    }

    assertThat(analyze().headlines().get(1)).startsWith("no single rank holds the others up");
    assertThat(milliseconds("causedSeconds")).containsExactly(50L, 50L);
  }

  @Test
  void aLateReceiverAndFruitlessTestsCountAsWaiting() throws IOException {
    new Script(folder, 0, 3, "a").send(0, 81, 2).end(100);
    new Script(folder, 1, 3, "a")
        .call("MPI_Test", Kind.POLL, 0, 30, 2, 0)
        .call("MPI_Test", Kind.POLL, 40, 80, 2, 0)
        .receive(90, 91, 2)
        .end(100);
    new Script(folder, 2, 3, "a").receive(80, 81, 0).send(90, 91, 1).end(100);
    analyze();

    assertThat(milliseconds("waitingSeconds")).containsExactly(80L, 70L, 0L);
    assertThat(milliseconds("causedSeconds")).containsExactly(0L, 0L, 150L);
  }

  @Test
  void aMeasuredOffsetIsApplied() throws IOException {
    new Script(folder, 0, 2, "a").send(10, 11, 1).end(20);
    new Script(folder, 1, 2, "b").receive(5008, 5013, 0).end(5020);
    Files.writeString(folder.logs().resolve("b.clock"), -5000 * Script.MILLISECOND + "\n");
    analyze();

    assertThat(times("f").getFirst() - times("s").getFirst()).isCloseTo(3000, within(0.01));
  }

  @Test
  void noMessageArrivesBeforeItLeftThoughClocksDrift() throws IOException {
    Script fast = new Script(folder, 0, 2, "a");
    Script slow = new Script(folder, 1, 2, "b");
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
    new Script(folder, 0, 2, "a").receive(0, 1, 1).send(2, 3, 1).end(900);
    new Script(folder, 1, 2, "a").receive(0, 3, 0).send(800, 801, 0).end(900);
    analyze();

    assertThat(times("s")).containsExactly(2000.0);
    assertThat(times("X")).hasSize(4);
  }

  @Test
  void jobsThatAreSpawnedAtOnceFindTheirOwnParents() throws IOException {
    new Script(folder, 0, 2, "a").meet(300, 3, Origin.BY_SPAWNING).send(400, 401, 0).end(500);
    new Script(folder, 1, 2, "a").meet(200, 3, Origin.BY_SPAWNING).send(400, 401, 0).end(500);
    for (int child = 0; child < 2; child++) {
      new Script(folder, "kid" + child, 0, 1, "b", 1 << 20)
          .meet(199 + 100 * child, 3, Origin.BY_BEING_SPAWNED)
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
  void aPartnerThatLeftNoLogIsAStranger() throws IOException {
    new Script(folder, 0, 1, "a").meet(1, 3, Origin.BY_PORT).send(2, 3, 0).end(4);
    analyze();

    assertThat(summary().get("communicators").findValues("groups")).hasToString("[[[0],[-1]]]");
  }

  @Test
  void regionsNestAndTheirTotalsOutlastTheLimit() throws IOException {
    Script script = new Script(folder, "job", 0, 1, "a", 256 << 10);
    Runnable all = script.pen.region(script.log.name("all", Role.REGION));
    for (int step = 0; step < 5000; step++) {
      Runnable one = script.at(4L * step).pen.region(script.log.name("step", Role.REGION));
      script
          .call("MPI_Barrier", Kind.COLLECTIVE, 4 * step + 1, 4 * step + 2, -1, step)
          .at(4 * step + 3);
      one.run();
    }
    all.run();
    script.end(20_000);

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
  void aWindowLimitsTheTimelineAndNotTheTotals() throws IOException {
    new Script(folder, 0, 1, "a").send(0, 1, -1).send(10, 11, -1).send(20, 21, -1).end(30);
    folder.analyze(Duration.ofMillis(5), Duration.ofMillis(15));

    assertThat(times("X")).containsExactly(10_000.0);
    assertThat(summary().at("/calls/0/count").asInt()).isEqualTo(3);
  }

  @Test
  void aLogOfAnotherVersionIsRefused() throws IOException {
    new Script(folder, 0, 1, "a").end(1);
    byte[] bytes = Files.readAllBytes(firstLog());
    bytes[8] = 2;
    Files.write(firstLog(), bytes);

    assertThatIOException()
        .isThrownBy(this::analyze)
        .withMessageContaining("is a log of version 2");
  }

  @Test
  void aDamagedLogGivesAReportOrAnErrorThatNamesIt() throws IOException {
    new Script(folder, 0, 2, "a").send(1, 2, 1).meet(3, 3, Origin.BY_PORT).send(4, 5, 0).end(6);
    new Script(folder, 1, 2, "a")
        .receive(1, 2, 0)
        .meet(3, 3, Origin.BY_PORT)
        .receive(4, 5, 0)
        .end(6);
    byte[] whole = Files.readAllBytes(firstLog());
    int[] places = {8, 4096 + 128, 69_632, 81_920 + 40, 81_920 + 100, 102_400, 102_400 + 60};
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 200; round++) {
      byte[] bytes = whole.clone();
      for (int hit = 0; hit < 3; hit++) {
        bytes[places[random.nextInt(places.length)] + random.nextInt(64)] = (byte) random.nextInt();
      }
      Files.write(
          firstLog(), round % 10 == 0 ? Arrays.copyOf(whole, random.nextInt(whole.length)) : bytes);
      try {
        analyze();
        assertThat(summary().get("ranks")).isNotEmpty();
      } catch (IOException e) {
        assertThat(e).hasMessageContaining(folder.logs().toString());
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 199);
  }

  private TraceFolder.Verdict analyze() throws IOException {
    return folder.analyze(Duration.ZERO, Duration.ofDays(1));
  }

  private Path firstLog() throws IOException {
    try (Stream<Path> logs = Files.list(folder.logs())) {
      return logs.sorted().findFirst().orElseThrow();
    }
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

  /** Of the events with this phase, in microseconds. */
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
