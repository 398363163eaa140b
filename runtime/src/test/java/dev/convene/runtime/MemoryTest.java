package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.PMIX_COLLECT_DATA;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import dev.convene.runtime.sim.ToolSimulation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The memory budget: output, keys, fences and events are slowed or refused, and never pile up. */
class MemoryTest {
  private static final long BUDGET = 32 << 20;

  private final Simulation simulation = new Simulation().hosts(3, 1).mapBy("node");

  private static void printLine(SimProcess process, int bytes) {
    String piece = String.valueOf((char) ('a' + process.rank())).repeat(1 << 15);
    for (int left = bytes; left > 0; left -= piece.length()) {
      process.print(StreamName.STDOUT, piece.substring(0, Math.min(left, piece.length())));
    }
    process.print(StreamName.STDOUT, "\n");
  }

  private static Status commit(SimPmix pmix, String key, int bytes) {
    return pmix.call(new PmixRequest.Commit(Map.of(), Map.of(key, Value.of(new byte[bytes]))));
  }

  private static Status collect(SimPmix pmix) {
    Directives collect = Directives.NONE.with(PMIX_COLLECT_DATA);
    return pmix.call(new PmixRequest.Fence(List.of(pmix.peer(Proc.ALL)), collect));
  }

  private static JobSpec holdingLines(JobSpec spec) {
    var hold = Streams.Unfinished.HOLD;
    return spec.streams(new Streams(Stdin.NONE, false, false, hold, hold));
  }

  private void assertTheBudgetHeld() {
    assertThat(simulation.peakMemory()).isPositive().isLessThanOrEqualTo(BUDGET);
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void longLinesOfSeveralHostsArriveWhole() {
    simulation.spec(MemoryTest::holdingLines).slowReader(Duration.ofMillis(20));

    simulation.run(
        3,
        process -> {
          printLine(process, 3 << 20);
          printLine(process, 3 << 20);
          return 0;
        });

    assertThat(simulation.frames()).hasSize(6).allMatch(line -> line.length() == (3 << 20) + 1);
    assertThat(simulation.usedMemory()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "1, 2"})
  void aLineIsWholeUpToTheLimit(int excess, int parts) {
    simulation.spec(MemoryTest::holdingLines);

    simulation.run(
        1,
        process -> {
          printLine(process, (16 << 20) + excess);
          return 0;
        });

    assertThat(simulation.frames().size()).isEqualTo(parts);
  }

  /** The simulation checks that no byte is lost. */
  @Test
  void longLinesOfManyJobsComeInPartsWhenMemoryIsShort() {
    simulation.memory(BUDGET).spec(MemoryTest::holdingLines);
    for (int job = 0; job < 8; job++) {
      simulation.also(Duration.ZERO, holdingLines(ToolSimulation.spec(1)));
    }

    JobResult result =
        simulation.run(
            3,
            process -> {
              printLine(process, 6 << 20);
              return 0;
            });

    assertThat(result.failure()).isEmpty();
    assertThat(simulation.otherResults()).hasSize(8).allMatch(other -> other.status() == 0);
    assertThat(simulation.frames().size()).isGreaterThan(11);
    assertTheBudgetHeld();
  }

  @Test
  void aHostThatIsLostInTheMiddleOfALineHoldsUpNoOther() {
    simulation.spec(MemoryTest::holdingLines).slowReader(Duration.ofSeconds(10));
    simulation.loseHost(2, Duration.ofSeconds(2));

    JobResult result =
        simulation.run(
            3,
            process -> {
              printLine(process, 4 << 20);
              printLine(process, 4 << 20);
              return process.hang();
            });

    assertThat(result.failure().orElseThrow().message()).isEqualTo("lost host c");
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void aLargeFenceTravelsInPiecesAndBringsEveryValue() {
    simulation.succeeds(
        9,
        (process, pmix) -> {
          pmix.commit("key", String.valueOf(process.rank()).repeat(400_000));
          pmix.fence(true);
          int peer = (process.rank() + 1) % 9;
          assertThat(pmix.get(peer, "key").equals(String.valueOf(peer).repeat(400_000))).isTrue();
        });

    assertThat(simulation.traffic().of(ExchangeMessage.Piece.class)).isGreaterThanOrEqualTo(9);
    assertThat(simulation.traffic().of(ExchangeMessage.Fetch.class)).isZero();
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void aFenceThatDoesNotFitFailsByNameAndTheNextOnePasses() {
    simulation.memory(BUDGET);

    simulation.succeeds(
        3,
        (process, pmix) -> {
          for (int key = 0; key < 8; key++) {
            assertThat(commit(pmix, "key" + key, 1 << 20)).isEqualTo(Status.SUCCESS);
          }
          assertThat(collect(pmix)).isEqualTo(Status.OUT_OF_RESOURCE);
          pmix.fence();
        });

    assertThat(simulation.notices())
        .singleElement()
        .asString()
        .matches("a fence failed, since memory is short on ., where all jobs share 32 MiB");
    assertTheBudgetHeld();
  }

  @Test
  void aJobThatStoresTooMuchIsRefusedAndAModestOneIsNot() {
    simulation.memory(BUDGET).also(Duration.ofSeconds(5), ToolSimulation.spec(1));

    simulation.succeeds(
        1,
        (process, pmix) -> {
          int stored = 0;
          while (stored < (process.job() == 1 ? 1000 : 16)
              && commit(pmix, "key" + stored, 64 << 10).isSuccess()) {
            stored++;
          }
          assertThat(stored).isBetween(process.job() == 1 ? 360 : 16, 384);
          process.sleep(Duration.ofSeconds(10));
        });

    assertThat(simulation.processes()).extracting(SimProcess::hostName).containsOnly("a");
    assertThat(simulation.otherResults()).extracting(JobResult::status).containsExactly(0);
    assertThat(simulation.notices())
        .containsExactly(
            "refused values from rank 0: memory is short on a, where all jobs share 32 MiB");
    assertTheBudgetHeld();
  }

  @Test
  void aJobMayStoreUpToItsLimit() {
    simulation.succeeds(
        1,
        (process, pmix) -> {
          for (int key = 0; key < 16; key++) {
            assertThat(commit(pmix, "key" + key, (16 << 20) - 200)).isEqualTo(Status.SUCCESS);
          }
          assertThat(commit(pmix, "over", 2000)).isEqualTo(Status.OUT_OF_RESOURCE);
        });

    assertThat(simulation.notices())
        .containsExactly("refused values from rank 0: a job may store 256 MiB on a host");
  }

  @Test
  void largeRequestsTakeTurns() {
    simulation.memory(BUDGET);
    Directives large = Directives.NONE.with("ignored", Value.of(new byte[5 << 20]));

    simulation.succeeds(
        12,
        (process, pmix) ->
            assertThat(pmix.call(new PmixRequest.Fence(List.of(pmix.peer(process.rank())), large)))
                .isEqualTo(Status.SUCCESS));

    assertThat(simulation.notices()).isEmpty();
    assertTheBudgetHeld();
  }

  @Test
  void aRequestThatCanNeverFitIsRefusedByName() {
    simulation.memory(BUDGET);

    simulation.run(
        1,
        process -> {
          SimPmix pmix = new SimPmix(process);
          pmix.send(new PmixRequest.Commit(Map.of(), Map.of("key", Value.of(new byte[9 << 20]))));
          return pmix.socket().read(1).length;
        });

    assertThat(simulation.notices())
        .first()
        .asString()
        .startsWith("closed a connection from rank 0: its message has 94")
        .endsWith("memory is short on a, where all jobs share 32 MiB");
  }

  @ParameterizedTest
  @CsvSource({"0, true", "0, false", "1, false"})
  void aRankThatRaisesEventsIsSlowedByAStalledLink(int notifier, boolean awaitsEach) {
    simulation.stallLink(2, Duration.ofSeconds(1), Duration.ofSeconds(20));
    simulation.spec(
        spec ->
            spec.patience(
                new Patience(Optional.empty(), Duration.ofSeconds(5), Duration.ofSeconds(5))));
    Directives details = Directives.NONE.with("load", Value.of(new byte[10_000]));
    PmixRequest event = new PmixRequest.Notify(-5000, Range.JOB, details);

    simulation.succeeds(
        3,
        (process, pmix) -> {
          process.sleep(Duration.ofSeconds(2));
          int last = 0;
          for (int sent = 0; sent < 2000 && process.rank() == notifier; sent++) {
            last = pmix.send(event);
            if (awaitsEach || sent == 1999) {
              assertThat(pmix.await(last).status()).isEqualTo(Status.SUCCESS);
            }
          }
          assertThat(last == 0 || process.now().toSeconds() >= 21).isTrue();
          pmix.fence();
        });

    assertThat(simulation.mostHeldOnALink()).isBetween(256L << 10, 2L << 20);
    assertThat(simulation.notices())
        .contains(
            "rank "
                + notifier
                + " has waited 5 s for other hosts to take its events; the job goes on");
    assertThat(simulation.usedMemory()).isZero();
  }
}
