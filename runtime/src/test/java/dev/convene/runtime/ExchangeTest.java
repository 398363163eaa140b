package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Gets and fences, as a PMIx client sees them. */
class ExchangeTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final Simulation simulation = new Simulation();

  @Test
  void aGetWaitsForASlowOwnerAndSaysSoOnce() {
    simulation.succeeds(
        3,
        (process, pmix) -> {
          if (process.rank() == 1) {
            pmix.commit("early", "e");
            process.sleep(MINUTE.multipliedBy(2));
            pmix.commit("late", "l");
          }
          assertThat(pmix.get(1, "late")).isEqualTo("l");
        });
    assertThat(simulation.notices())
        .containsExactly(
            "ranks 0,2 have waited 30 s for rank 1 on a to commit 'late'; the job goes on");
  }

  @Test
  void getsThatCanNeverSucceedFailAtOnce() {
    simulation.succeeds(
        3,
        (process, pmix) -> {
          if (process.rank() == 0) {
            assertThat(pmix.get(new Proc("other", 0), "k", Directives.NONE)).isEqualTo("not found");
            assertThat(pmix.get(3, "k")).isEqualTo("not found");
            assertThat(pmix.get(0, "k")).as("its own").isEqualTo("not found");
            assertThat(pmix.get(1, "k")).as("the owner ends").isEqualTo("not found");
            assertThat(pmix.get(2, "k")).as("for other hosts only").isEqualTo("not found");
            assertThat(pmix.get(2, "pmix.locstr")).isEqualTo("not found");
            assertThat(
                    pmix.get(
                        pmix.peer(2), "x", Directives.NONE.with(PMIX_IMMEDIATE, Value.of(true))))
                .isEqualTo("not found");
            assertThat(process.now()).isLessThan(Duration.ofMillis(100));
          } else if (process.rank() == 2) {
            pmix.call(new PmixRequest.Commit(Map.of(), Map.of("k", Value.of("remote"))));
            process.sleep(MINUTE);
          }
        });
  }

  @Test
  void probingForKeysThatNobodyPutsIsNoDeadlock() {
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
  void aGetOfAnyRankFindsTheOwner() {
    simulation.succeeds(
        3,
        (process, pmix) -> {
          if (process.rank() == 2) {
            process.sleep(Duration.ofSeconds(5));
            pmix.commit("unique", "u");
          }
          assertThat(pmix.get(Proc.ANY, "unique")).isEqualTo("u");
        });
  }

  @Test
  void timeLimitsAreKeptAndAFenceThatTimedOutCanBeEnteredAgain() {
    simulation.succeeds(
        2,
        (process, pmix) -> {
          if (process.rank() == 0) {
            Directives brief = Directives.NONE.within(Duration.ofSeconds(3));
            assertThat(pmix.get(pmix.peer(1), "k", brief)).isEqualTo("timed out");
            assertThat(pmix.call(new PmixRequest.Fence(List.of(), brief)))
                .isEqualTo(Status.TIMEOUT);
            assertThat(process.now()).isBetween(Duration.ofSeconds(6), Duration.ofSeconds(7));
          } else {
            process.sleep(Duration.ofSeconds(10));
          }
          pmix.fence();
          assertThat(process.now()).isGreaterThan(Duration.ofSeconds(10));
        });
  }

  @Test
  void participantsAreMatchedAsASet() {
    simulation.succeeds(
        3,
        (process, pmix) -> {
          switch (process.rank()) {
            case 0 -> assertThat(pmix.call(pmix.fenceOf(0, 2))).isEqualTo(Status.SUCCESS);
            case 2 -> assertThat(pmix.call(pmix.fenceOf(2, 0, 2))).isEqualTo(Status.SUCCESS);
            default -> {
              assertThat(pmix.call(pmix.fenceOf(0, 2))).isEqualTo(Status.BAD_PARAMETER);
              assertThat(pmix.call(pmix.fenceOf(1, 3))).isEqualTo(Status.NOT_FOUND);
            }
          }
          assertThat(
                  pmix.call(process.rank() == 0 ? pmix.fenceOf(2, 1, 0) : pmix.fenceOf(Proc.ALL)))
              .isEqualTo(Status.SUCCESS);
        });
  }

  @Test
  void fencesThatOverlapEndInTurn() {
    simulation.succeeds(
        2,
        (process, pmix) -> {
          if (process.rank() == 0) {
            int first = pmix.send(pmix.fenceOf(Proc.ALL));
            int second = pmix.send(pmix.fenceOf(Proc.ALL));
            pmix.await(first);
            assertThat(process.now()).isLessThan(Duration.ofSeconds(1));
            pmix.await(second);
            assertThat(process.now()).isGreaterThan(Duration.ofSeconds(9));
          } else {
            pmix.fence();
            process.sleep(Duration.ofSeconds(9));
            pmix.fence();
          }
        });
  }

  @Test
  void aHostWithEnoughCpusHasNoKeyForOversubscription() {
    simulation.succeeds(
        1,
        (process, pmix) -> {
          JobInfo info = JobInfo.read(pmix.await(pmix.send(new PmixRequest.Describe())));
          assertThat(info.jobKeys()).containsKey("pmix.lpeers").doesNotContainKey("pmix.ndosub");
        });
  }

  @Test
  void theJobIsDescribedAndUnknownCommandsAreAnswered() {
    simulation.succeeds(
        5,
        (process, pmix) -> {
          JobInfo info = JobInfo.read(pmix.await(pmix.send(new PmixRequest.Describe())));
          assertThat(info.jobKeys().get("pmix.job.size").asInt()).isEqualTo(5);
          assertThat(info.jobKeys().get("pmix.lpeers").asString()).isEqualTo("0,1,2,3,4");
          assertThat(info.jobKeys().get("pmix.ndosub").asBoolean()).isTrue();
          assertThat(info.ranks().get(3).get("pmix.lrank").asInt()).isEqualTo(3);
          assertThat(pmix.call(new PmixRequest.Other(200))).isEqualTo(Status.NOT_SUPPORTED);
        });
  }
}
