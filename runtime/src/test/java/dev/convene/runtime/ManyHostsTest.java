package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Exchange, input and output across the tree. */
class ManyHostsTest {
  private final Simulation simulation = new Simulation().hosts(7, 2).mapBy("node");

  @Test
  void aFenceTakesOneMessageALinkEachWayAndCollectsOnce() {
    simulation.succeeds(
        21,
        (process, pmix) -> {
          pmix.commit("k", "v" + process.rank());
          pmix.fence(true);
          IntStream.range(0, 21)
              .forEach(peer -> assertThat(pmix.get(peer, "k")).isEqualTo("v" + peer));
        });
    assertThat(simulation.traffic().of(ExchangeMessage.Arrive.class)).isEqualTo(6);
    assertThat(simulation.traffic().of(ExchangeMessage.Release.class)).isEqualTo(6);
    assertThat(simulation.traffic().of(ExchangeMessage.Fetch.class)).isZero();
  }

  @Test
  void aFenceAmongNeighboursNeverReachesTheRoot() {
    simulation.succeeds(
        7,
        (process, pmix) -> {
          if (process.rank() == 3 || process.rank() == 4) {
            assertThat(pmix.call(pmix.fenceOf(3, 4))).isEqualTo(Status.SUCCESS);
          }
        });
    assertThat(simulation.traffic().of(ExchangeMessage.Arrive.class)).isEqualTo(2);
  }

  @Test
  void aReleaseSkipsAnOlderFenceThatARankHasLeft() {
    simulation.hosts(2, 2);
    simulation.succeeds(
        6,
        (process, pmix) -> {
          PmixRequest.Fence fence = pmix.fenceOf(Proc.ALL);
          if (process.rank() == 1) {
            // Ranks 1, 3 and 5 share a host. Rank 1 times out of the first fence while rank 3 stays
            // in it, so the second fence is complete first.
            Directives brief = Directives.NONE.within(Duration.ofSeconds(1));
            int first = pmix.send(new PmixRequest.Fence(List.of(pmix.peer(Proc.ALL)), brief));
            assertThat(pmix.call(fence)).isEqualTo(Status.SUCCESS);
            assertThat(pmix.await(first).status()).isEqualTo(Status.TIMEOUT);
            pmix.fence();
          } else {
            process.sleep(Duration.ofSeconds(process.rank() == 3 ? 0 : 2));
            int first = pmix.send(fence);
            pmix.fence();
            assertThat(pmix.await(first).status()).isEqualTo(Status.SUCCESS);
          }
        });
  }

  @Test
  void getsOfOneRankWaitAreMergedAndAreCached() {
    simulation.hosts(2, 2);
    simulation.succeeds(
        8,
        (process, pmix) -> {
          if (process.rank() == 1) {
            process.sleep(Duration.ofSeconds(1));
            pmix.commit("late", "l");
            process.sleep(Duration.ofSeconds(1));
          } else if (process.rank() % 2 == 0) {
            assertThat(pmix.get(1, "late")).isEqualTo("l");
            assertThat(pmix.get(1, "late")).isEqualTo("l");
          }
        });
    assertThat(simulation.traffic().of(ExchangeMessage.Fetch.class)).isOne();
  }

  @Test
  void scopesHoldAndValuesOutliveTheirHostsRanks() {
    simulation.succeeds(
        14,
        (process, pmix) -> {
          if (process.rank() == 6) {
            pmix.call(
                new PmixRequest.Commit(
                    Map.of("near", Value.of("n")), Map.of("far", Value.of("f"))));
          } else if (process.rank() == 13) {
            assertThat(List.of(pmix.get(6, "near"), pmix.get(6, "far")))
                .containsExactly("n", "not found");
          } else if (process.rank() == 3) {
            process.sleep(Duration.ofSeconds(9));
            assertThat(List.of(pmix.get(6, "near"), pmix.get(6, "far"), pmix.get(6, "never")))
                .containsExactly("not found", "f", "not found");
            assertThat(process.now()).isLessThan(Duration.ofSeconds(10));
          }
        });
  }

  @Test
  void aFenceBringsCachedValuesUpToDate() {
    simulation.succeeds(
        7,
        (process, pmix) -> {
          for (String value : List.of("old", "new")) {
            pmix.commit("k", value);
            pmix.fence();
            assertThat(pmix.get((process.rank() + 1) % 7, "k")).isEqualTo(value);
            pmix.fence();
          }
        });
  }

  @Test
  void probingAnotherHostForAKeyThatNobodyPutsIsNoDeadlock() {
    simulation.succeeds(
        2,
        (process, pmix) -> {
          pmix.commit("k", "v");
          assertThat(pmix.get(1 - process.rank(), "optional")).isEqualTo("not found");
          pmix.fence();
        });
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(5));
  }

  @Test
  void aStallIsReportedOnceWithTheHostsOfTheMissingRanks() {
    JobResult result =
        simulation.run(
            14,
            process -> {
              process.sleep(Duration.ofSeconds(process.rank() == 5 ? 100 : 0));
              SimPmix pmix = new SimPmix(process);
              process.sleep(Duration.ofSeconds(process.rank() == 10 ? 100 : 0));
              pmix.fence();
              return pmix.finish();
            });
    assertThat(result.status()).isZero();
    assertThat(simulation.notices())
        .containsExactly(
            "ranks 0-4,6-9,11-13 have waited 30 s in a fence for ranks 5,10 on f, d (rank 5 has not called MPI_Init yet); the job goes on");
  }

  @Test
  void underKeepGoingAFenceFailsAndTheOthersFinish() {
    simulation.spec(spec -> spec.feature(Feature.KEEP_GOING, true));
    JobResult result =
        simulation.run(
            7,
            process -> {
              SimPmix pmix = new SimPmix(process);
              if (process.rank() == 4 || process.rank() == 6) {
                process.sleep(Duration.ofSeconds(process.rank()));
                return process.rank();
              }
              assertThat(pmix.call(pmix.fenceOf(Proc.ALL))).isEqualTo(Status.UNREACHABLE);
              process.print(StreamName.STDOUT, "done\n");
              return pmix.finish();
            });
    assertThat(result.status()).isEqualTo(4);
    assertThat(simulation.frames()).hasSize(5);
    assertThat(simulation.notices())
        .containsExactly(
            "rank 4 on e exited with code 4; the other ranks go on",
            "rank 6 on g exited with code 6; the other ranks go on");
  }

  @ParameterizedTest
  @ValueSource(ints = {-2, 0, 12})
  void inputReachesItsReadersWhole(int reader) {
    Stdin readers = new Stdin(reader, false);
    JobResult result =
        simulation
            .input(readers, List.of("one ", "two ", "three"))
            .run(
                14,
                process -> {
                  StringBuilder all = new StringBuilder();
                  // One leaves early, which must not hold up the rest.
                  if (process.rank() != 3) {
                    Stream.generate(process::read)
                        .takeWhile(piece -> !piece.isEmpty())
                        .forEach(all::append);
                  }
                  assertThat(all.toString())
                      .isEqualTo(
                          readers.reaches(process.rank()) && process.rank() != 3
                              ? "one two three"
                              : "");
                  return 0;
                });
    assertThat(result.status()).isZero();
  }

  @Test
  void aSlowReaderSlowsTheRanksOfEveryHost() {
    String line = "x".repeat(49_999) + "\n";
    JobResult result =
        simulation
            .slowReader(Duration.ofSeconds(1))
            .run(
                7,
                process -> {
                  IntStream.range(0, 120).forEach(i -> process.print(StreamName.STDOUT, line));
                  assertThat(process.now()).isGreaterThan(Duration.ofSeconds(3));
                  return 0;
                });
    assertThat(result.status()).isZero();
    assertThat(simulation.mostUnconsumed()).isLessThan(1_200_000);
  }

  @Test
  void everyHostHasTheSameTransportKeyAndNoHints() {
    Set<String> keys = new HashSet<>();
    simulation.succeeds(
        7,
        (process, pmix) -> {
          keys.add(process.environment().get("OMPI_MCA_orte_precondition_transports"));
          assertThat(process.environment()).doesNotContainKey("OMPI_MCA_pml");
        });
    assertThat(keys).singleElement().asString().matches("[0-9a-f]{16}-[0-9a-f]{16}");
  }
}
