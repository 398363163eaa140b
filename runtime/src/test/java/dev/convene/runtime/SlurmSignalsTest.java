package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Slurm's signals reach the Nodes in any order, and race with what they cause. */
class SlurmSignalsTest {
  private static final int HOSTS = 5;
  private static final Duration SIGNAL = Duration.ofSeconds(5);

  private static int savesItsState(SimProcess process) {
    process.ignoreTerm();
    process.sleep(Duration.ofSeconds(60));
    return 0;
  }

  @Test
  void eachRankGetsOneSignalWhicheverNodesGetIt() {
    Seeds.each(
        100,
        seed -> {
          Random random = new Random(seed);
          Signal signal = random.nextBoolean() ? Signal.TERM : Signal.USR1;
          Simulation simulation = cluster(seed);
          for (int node = 0; node < HOSTS; node++) {
            if (node == 0 || random.nextBoolean()) {
              simulation.slurmSignal(node, SIGNAL.plusMillis(random.nextInt(900)), signal);
            }
          }
          assertThat(simulation.run(HOSTS, SlurmSignalsTest::savesItsState).failure()).isEmpty();
          assertThat(simulation.processes())
              .hasSize(HOSTS)
              .allSatisfy(rank -> assertThat(caught(rank)).containsExactly(signal));
        });
  }

  @Test
  void aDeathThatIsSeenBeforeTheSignalStopsNoOtherRank() {
    Seeds.each(
        50,
        seed -> {
          Simulation simulation = cluster(seed);
          for (int node = 0; node < HOSTS; node++) {
            simulation.slurmSignal(node, SIGNAL.plusMillis(100 + 150 * node), Signal.TERM);
          }
          JobResult result =
              simulation.run(
                  HOSTS,
                  process -> {
                    if (process.rank() > 0) {
                      return savesItsState(process);
                    }
                    process.sleep(SIGNAL.minus(process.now()));
                    return process.crash(Signal.TERM);
                  });
          assertThat(result.status()).isEqualTo(143);
          assertThat(simulation.duration()).isGreaterThan(Duration.ofSeconds(60));
          assertThat(simulation.processes())
              .filteredOn(rank -> rank.rank() > 0)
              .allSatisfy(rank -> assertThat(caught(rank)).containsExactly(Signal.TERM));
        });
  }

  @Test
  void aSignalThatSlurmRepeatsIsPassedOnOnceAndALaterOneAgain() {
    Simulation simulation = new Simulation().hosts(2, 2).mapBy("node");
    for (int millis : List.of(0, 300, 10_000)) {
      simulation.slurmSignal(1, SIGNAL.plusMillis(millis), Signal.TERM);
    }
    simulation.run(2, SlurmSignalsTest::savesItsState);
    assertThat(simulation.processes())
        .map(SlurmSignalsTest::caught)
        .containsExactly(List.of(), List.of(Signal.TERM, Signal.TERM));
  }

  /** The witness dies of the signal, so the Node takes it that Slurm has signalled all ranks. */
  @Test
  void aRankThatStartsAsSlurmSignalsTheOthersGetsTheSignalFromItsNode() {
    Simulation simulation =
        new Simulation()
            .hosts(1, 2)
            .startWitness(0, Duration.ofSeconds(1))
            .also(SIGNAL.minusMillis(50), JobSpec.of("app").ranks(1))
            .slurmSignal(0, SIGNAL, Signal.TERM);
    simulation.run(
        1, process -> process.rank() < 0 ? process.crash(Signal.TERM) : savesItsState(process));
    assertThat(simulation.processes())
        .filteredOn(process -> process.rank() == 0)
        .map(SlurmSignalsTest::caught)
        .containsExactly(List.of(), List.of(Signal.TERM));
  }

  @Test
  void aNodeThatGoesAfterTheSignalIsNoLostHost() {
    Simulation simulation =
        cluster(1).slurmSignal(0, SIGNAL, Signal.TERM).loseHost(1, SIGNAL.plusSeconds(30));
    JobResult result = simulation.run(HOSTS, SlurmSignalsTest::savesItsState);
    assertThat(result.failure()).contains(new Failure.Cancelled(Signal.TERM));
    assertThat(simulation.notices()).noneMatch(text -> text.contains("lost host"));
  }

  @Test
  void aTimeOutStillKills() {
    Simulation simulation =
        cluster(1)
            .spec(spec -> spec.timeout(SIGNAL.plusSeconds(10)))
            .slurmSignal(0, SIGNAL, Signal.TERM);
    assertThat(simulation.run(HOSTS, SlurmSignalsTest::savesItsState).status()).isEqualTo(124);
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(30));
    assertThat(simulation.processes())
        .allSatisfy(rank -> assertThat(caught(rank)).containsExactly(Signal.TERM));
  }

  @Test
  void aLaterCancelStillEndsTheJob() {
    Simulation simulation =
        cluster(1)
            .slurmSignal(0, SIGNAL, Signal.HUP)
            .at(
                SIGNAL.plusSeconds(10),
                job -> job.cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM));
    assertThat(simulation.run(HOSTS, SlurmSignalsTest::savesItsState).status()).isEqualTo(143);
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(30));
    assertThat(simulation.processes())
        .allSatisfy(rank -> assertThat(caught(rank)).startsWith(Signal.HUP, Signal.TERM));
  }

  @Test
  void noJobOfASharedPoolPassesAfterTheSignal() {
    Simulation simulation =
        cluster(1)
            .also(Duration.ofSeconds(1), JobSpec.of("app").ranks(4 * HOSTS))
            .also(Duration.ofSeconds(20), JobSpec.of("app").ranks(1))
            .slurmSignal(3, SIGNAL, Signal.TERM);
    assertThat(simulation.run(HOSTS, SlurmSignalsTest::savesItsState).status()).isEqualTo(143);
    assertThat(simulation.otherResults()).map(JobResult::status).containsExactly(143, 143);
    assertThat(simulation.processes()).hasSize(HOSTS);
  }

  private static Simulation cluster(long seed) {
    return new Simulation(seed).hosts(HOSTS, 2).mapBy("node");
  }

  /** Every process gets SIGKILL when it is released. */
  private static List<Signal> caught(SimProcess rank) {
    return rank.signalsReceived().stream().filter(signal -> signal != Signal.KILL).toList();
  }
}
