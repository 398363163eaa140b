package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** What happens while a rank's start is under way. The simulation checks that nothing is left. */
class StartsTest {
  private static final Duration SECOND = Duration.ofSeconds(1);
  private static final Failure CANCELLED = new Failure.Cancelled(Signal.INT);

  private final Simulation simulation = new Simulation().slowStarts(Duration.ofSeconds(2));

  @Test
  void aStopThatCrossesAStartReachesTheRankAndEndsTheLaunch() {
    JobResult result =
        simulation.at(SECOND, job -> job.cancel(CANCELLED, Signal.INT)).run(20, StartsTest::sleep);
    assertThat(result.status()).isEqualTo(130);
    assertThat(simulation.processes())
        .hasSize(8)
        .allSatisfy(process -> assertThat(process.signalsReceived()).startsWith(Signal.INT));
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(3));
  }

  @Test
  void aRankWhoseStartOutlastsTheGraceIsKilled() {
    simulation
        .slowStarts(Duration.ofSeconds(10))
        .at(SECOND, job -> job.cancel(CANCELLED, Signal.TERM))
        .run(
            2,
            process -> {
              process.ignoreTerm();
              return sleep(process);
            });
    assertThat(simulation.processes())
        .hasSize(2)
        .allSatisfy(process -> assertThat(process.signalsReceived()).startsWith(Signal.KILL));
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(11));
  }

  @Test
  void aSignalThatCrossesAStartArrivesOnce() {
    simulation
        .at(SECOND, job -> job.forward(Signal.CONT))
        .run(
            3,
            process -> {
              process.sleep(Duration.ofSeconds(3));
              return 0;
            });
    assertThat(simulation.processes())
        .hasSize(3)
        .allSatisfy(process -> assertThat(process.signalsReceived()).containsOnlyOnce(Signal.CONT));
  }

  @Test
  void ranksThatStartInASuspendedJobAreSuspendedToo() {
    simulation
        .at(SECOND, job -> job.forward(Signal.STOP))
        .at(Duration.ofSeconds(20), job -> job.forward(Signal.CONT))
        .run(20, StartsTest::sleep);
    assertThat(simulation.processes())
        .hasSize(20)
        .allSatisfy(
            process -> assertThat(process.signalsReceived()).startsWith(Signal.STOP, Signal.CONT));
  }

  @Test
  void ranksMayConnectBeforeTheirStartIsKnown() {
    simulation.succeeds(20, (process, pmix) -> pmix.fence());
    assertThat(simulation.processes()).hasSize(20);
  }

  @Test
  void aFailedExecStopsTheRanksThatAreStillStarting() {
    JobResult result = simulation.failExec(3).run(20, StartsTest::sleep);
    assertThat(result.status()).isEqualTo(126);
    assertThat(result.failure().orElseThrow().message()).isEqualTo("rank 3 cannot exec");
    assertThat(simulation.processes()).hasSize(7);
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(3));
  }

  @Test
  void aStopAtAnyMomentOfALaunchEndsItWithoutTheGrace() {
    Seeds.each(
        200,
        seed -> {
          Duration moment = Duration.ofNanos(new SplittableRandom(seed).nextLong(10_000_000));
          Simulation cluster =
              new Simulation(seed).hosts(3, 2).at(moment, job -> job.cancel(CANCELLED, Signal.INT));
          assertThat(cluster.run(90, StartsTest::sleep).status()).isEqualTo(130);
          assertThat(cluster.duration()).isLessThan(SECOND);
        });
  }

  private static int sleep(SimProcess process) {
    process.sleep(Duration.ofMinutes(10));
    return 0;
  }
}
