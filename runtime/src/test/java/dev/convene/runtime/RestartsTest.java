package dev.convene.runtime;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs that are started again, on their own hosts or on spares. */
class RestartsTest {
  private final Simulation simulation = new Simulation().hosts(4, 8);

  @Test
  void anAttemptSeesNoNameOrKeyOfTheLast() {
    simulation.spec(spec -> spec.maxRestarts(2));

    JobResult result =
        simulation.run(
            1,
            process -> {
              SimPmix pmix = new SimPmix(process);
              assertThat(pmix.call(new PmixRequest.Lookup(0, List.of("port"), Directives.NONE)))
                  .isEqualTo(Status.NOT_FOUND);
              Directives name = Directives.NONE.with("port", Value.of(1));
              assertThat(pmix.call(new PmixRequest.Publish(0, name))).isEqualTo(Status.SUCCESS);
              return restart(process) < 2 ? 1 : pmix.finish();
            });

    assertThat(result.failure()).isEmpty();
    assertThat(simulation.processes())
        .extracting(process -> process.environment().get("PMIX_NAMESPACE"))
        .hasSize(3)
        .doesNotHaveDuplicates();
  }

  @Test
  void theTimeLimitIsForAllAttemptsButARetryHasItsOwn() {
    SimProcess.Program slow = process -> failAfter(process, 4);
    simulation.spec(spec -> spec.maxRestarts(9).timeout(ofSeconds(10)));
    assertThat(simulation.run(1, slow).status()).isEqualTo(124);
    assertThat(simulation.processes()).hasSize(3);

    Simulation batch = new Simulation();
    batch.spec(spec -> Supervision.with(spec.timeout(ofSeconds(3)), Restarts.retries(4)));
    assertThat(batch.run(1, slow).status()).isEqualTo(124);
    assertThat(batch.processes()).hasSize(5);
  }

  @Test
  void aSpareTakesTheRanksOfALostHostUnlessItIsLostItself() {
    simulation
        .spec(spec -> onTwoHosts(spec, 1))
        .loseHost(2, ofSeconds(1))
        .loseHost(1, ofSeconds(2));

    JobResult result = simulation.run(3, process -> restart(process) == 0 ? process.hang() : 0);

    assertThat(result.failure()).isEmpty();
    assertThat(hostsOf(1)).containsExactly("a", "d", "d");
  }

  /** With a fan-out of 1, the other spare is under the one that fails. */
  @ParameterizedTest
  @CsvSource({
    "SSH, 8, false",
    "SSH, 1, false",
    "SLURM, 8, false",
    "SLURM, 1, false",
    "SSH, 8, true"
  })
  void aSpareThatCannotStartIsLeftOutAndTheNextServes(
      Access.Engine starter, int fanOut, boolean hostsReturn) {
    Simulation job = (hostsReturn ? simulation.hostsReturn() : simulation).hosts(4, fanOut);
    job.spares(starter, "c", "d").unreachable("c").spec(spec -> onTwoHosts(spec, 2));

    JobResult result = job.run(3, process -> process.hostName().equals("b") ? 1 : 0);

    assertThat(result.failure()).isEmpty();
    assertThat(hostsOf(2)).containsExactlyInAnyOrder("a", "d", "d");
    assertThat(job.poolNotices())
        .containsExactly("cannot start host c\nthe job goes on without this spare host");
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "SLURM"})
  void noSpareMakesUpForAnotherHostThatCannotStart(Access.Engine starter) {
    simulation.spares(starter, "c", "d").unreachable("b").spec(spec -> onTwoHosts(spec, 1));

    assertThat(simulation.run(3, _ -> 0).message()).contains("cannot start host b");
    assertThat(simulation.processes()).isEmpty();
  }

  @Test
  void whereHostsReturnARestartWaitsForThemAndKeepsEachRanksHost() {
    simulation.hostsReturn().spec(spec -> spec.maxRestarts(1)).loseHost(1, ofSeconds(1));
    simulation.atHead(
        ofSeconds(50),
        head ->
            head.members()
                .add(List.of(HostEntry.of("b")), Map.of("b", simulation.listen("b")), _ -> {}));

    JobResult result = simulation.run(6, process -> restart(process) == 0 ? process.hang() : 0);

    assertThat(result.failure()).isEmpty();
    assertThat(hostsOf(1)).contains("b").isEqualTo(hostsOf(0).toList());
    assertThat(simulation.notices())
        .endsWith("waiting up to 60 s for b to come back", "restart 1 of 1");
  }

  @Test
  void theWaitForAHostEndsAtTheStartLimitAndASpareMakesItNeedless() {
    SimProcess.Program program = process -> restart(process) == 0 ? process.hang() : 0;
    simulation.hostsReturn().spec(spec -> spec.maxRestarts(1)).loseHost(1, ofSeconds(1));
    assertThat(simulation.run(6, program).failure()).isEmpty();
    assertThat(simulation.notices()).endsWith("restart 1 of 1, without b");
    assertThat(simulation.duration()).isBetween(ofSeconds(60), ofSeconds(90));

    Simulation spared = new Simulation().hosts(4, 8).hostsReturn().loseHost(1, ofSeconds(1));
    assertThat(spared.spec(spec -> onTwoHosts(spec, 1)).run(3, program).failure()).isEmpty();
    assertThat(spared.notices()).noneMatch(notice -> notice.contains("come back"));
  }

  @Test
  void onlyTwoFailuresInARowOnOneHostTakeASpare() {
    List<String> failing = List.of("b", "a", "b", "b", "none");
    simulation.spec(spec -> onTwoHosts(spec, 4));

    JobResult result =
        simulation.run(
            3, process -> process.hostName().equals(failing.get(restart(process))) ? 1 : 0);

    assertThat(result.failure()).isEmpty();
    assertThat(simulation.notices())
        .containsExactly(
            "restart 1 of 4",
            "restart 2 of 4",
            "restart 3 of 4",
            "restart 4 of 4, with c in place of b, where two attempts failed");
    assertThat(hostsOf(4)).containsExactly("a", "c", "c");
  }

  @Test
  void withNoSpareTheWorldKeepsItsSizeOrDoesNotRestart() {
    SimProcess.Program program = process -> restart(process) == 0 ? process.hang() : 0;
    simulation.spec(spec -> spec.maxRestarts(1)).loseHost(1, ofSeconds(1));
    assertThat(simulation.run(6, program).failure()).isEmpty();
    assertThat(hostsOf(1)).containsExactly("a", "a", "a", "a", "c", "c");

    Simulation full = new Simulation().hosts(2, 8).loseHost(1, ofSeconds(1));
    JobResult result = full.spec(spec -> spec.maxRestarts(1)).run(8, program);
    assertThat(result.failure().orElseThrow().message()).startsWith("cannot restart the job: ");
    assertThat(full.processes()).hasSize(8);
  }

  @Test
  void aRankThatSlurmsSignalKillsBeforeTheHeadHearsOfItIsNotRestarted() {
    simulation.spec(spec -> spec.maxRestarts(1)).slurmSignal(0, ofMillis(1100), Signal.TERM);

    JobResult result = simulation.run(1, process -> failAfter(process, 1));

    assertThat(result.status()).isEqualTo(1);
    assertThat(simulation.processes()).hasSize(1);
  }

  /** The rank fails so many seconds after a signal that it handles. */
  @ParameterizedTest
  @CsvSource({
    "false, 60, false, 1",
    "true, 60, false, 1",
    "false, 60, true, 2",
    "true, 700, false, 2"
  })
  void onlyAnExitSoonAfterASignalIsItsEffect(
      boolean slurm, int seconds, boolean crashes, int attempts) {
    simulation.spec(spec -> spec.maxRestarts(1));
    if (slurm) {
      simulation.slurmSignal(0, ofSeconds(1), Signal.USR1);
    } else {
      simulation.at(ofSeconds(1), job -> job.forward(Signal.USR1));
    }

    simulation.run(
        1,
        process -> {
          process.sleep(ofSeconds(seconds));
          return crashes ? process.crash(Signal.SEGV) : 99;
        });

    assertThat(simulation.processes()).hasSize(attempts);
  }

  /**
   * Ranks fail, hang and spawn, hosts are lost, and signals come, at random times. The simulation
   * checks that the job ends once and leaves nothing.
   */
  @Test
  void restartsRaceWithFailuresSpawnsAndSignals() {
    Seeds.each(200, RestartsTest::race);
  }

  private static void race(long seed) {
    Random random = new Random(seed);
    int max = 1 + random.nextInt(4);
    Simulation simulation = new Simulation(seed).hosts(4, 1 + random.nextInt(3));
    simulation.spec(spec -> onTwoHosts(spec, max).watchdog(ofSeconds(1)));
    simulation.slowReader(ofMillis(1 + random.nextInt(30)));
    if (random.nextInt(3) == 0) {
      simulation.loseHost(1 + random.nextInt(3), ofMillis(100 + random.nextInt(3000)));
    }
    if (random.nextBoolean()) {
      simulation.also(ofMillis(random.nextInt(1000)), JobSpec.of("other").ranks(2));
    }
    Duration signalAt = ofMillis(random.nextInt(3000));
    int signal = random.nextInt(5);
    switch (signal) {
      case 0 -> simulation.cancelAt(signalAt, new Failure.Cancelled(Signal.INT), Signal.INT);
      case 1 ->
          simulation
              .slurmSignal(0, signalAt, Signal.TERM)
              .spec(spec -> spec.timeout(ofSeconds(60)));
      default -> {}
    }

    JobResult result =
        simulation.run(
            3,
            process -> {
              if (!process.environment().containsKey("CONVENE_HEARTBEAT")) {
                return 0;
              }
              assertThat(simulation.processes())
                  .as("the ranks of earlier attempts")
                  .filteredOn(other -> other.environment().containsKey("CONVENE_HEARTBEAT"))
                  .filteredOn(other -> restart(other) < restart(process))
                  .allMatch(SimProcess::hasEnded);
              return misbehave(process, random);
            });

    List<JobResult> failed = simulation.failedAttempts();
    assertThat(failed).hasSizeLessThanOrEqualTo(max).allMatch(each -> each.status() != 0);
    assertThat(simulation.processes()).allMatch(process -> restart(process) <= failed.size());
    if (signal < 2) {
      assertThat(simulation.lastPlacedAt()).isLessThanOrEqualTo(signalAt.plusMillis(10));
    } else if (result.status() != 0 && failed.size() < max) {
      assertThat(result.failure().orElseThrow().message()).startsWith("cannot restart");
    }
  }

  private static int misbehave(SimProcess process, Random random) {
    SimPmix pmix = new SimPmix(process);
    if (random.nextInt(8) == 0) {
      process.ignoreTerm();
    }
    process.print(StreamName.STDOUT, "up\n");
    process.sleep(ofMillis(random.nextInt(300)));
    if (!process.environment().containsKey("CHILD") && random.nextInt(3) == 0) {
      pmix.spawn("child", 1 + random.nextInt(2));
    }
    return switch (random.nextInt(12)) {
      case 0 -> 1;
      case 1 -> process.crash(Signal.SEGV);
      case 2 -> process.hang();
      default -> {
        pmix.call(pmix.fenceOf());
        yield pmix.finish();
      }
    };
  }

  /** One slot on a and two on b, with c and d as spares. */
  private static JobSpec onTwoHosts(JobSpec spec, int restarts) {
    List<HostEntry> hosts = List.of(HostEntry.of("a").slots(1), HostEntry.of("b").slots(2));
    return Supervision.with(
        spec.eachApp(app -> app.hosts(hosts)), Restarts.upTo(restarts, List.of("c", "d")));
  }

  private static int failAfter(SimProcess process, int seconds) {
    process.sleep(ofSeconds(seconds));
    return 1;
  }

  private static int restart(SimProcess process) {
    return Integer.parseInt(process.environment().get("CONVENE_RESTART"));
  }

  private Stream<String> hostsOf(int restart) {
    return simulation.processes().stream()
        .filter(process -> restart(process) == restart)
        .map(SimProcess::hostName);
  }
}
