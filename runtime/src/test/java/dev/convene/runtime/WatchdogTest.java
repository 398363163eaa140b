package dev.convene.runtime;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.job.options.WatchdogLimits;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What counts as progress, and when silence is a hang. */
class WatchdogTest {
  private final Simulation simulation =
      new Simulation().hosts(3, 1).spec(spec -> spec.watchdog(ofSeconds(20)));

  /** One rank on the last host gives a sign every 19 s for a time, and then all hang. */
  @ParameterizedTest
  @ValueSource(strings = {"line", "unfinished line", "heartbeat", "file", "spawned"})
  void theJobEndsSoonAfterTheLimitFromItsLastSign(String sign) {
    JobResult result =
        simulation.run(
            12,
            process -> {
              boolean child = process.environment().containsKey("CHILD");
              SimPmix pmix = new SimPmix(process);
              boolean gives = sign.equals("spawned") ? child : process.rank() == 11;
              if (sign.equals("spawned") && !child && process.rank() == 0) {
                pmix.spawn("child", 1);
              }
              for (int count = 0; gives && count < 5; count++) {
                process.sleep(ofSeconds(19));
                switch (sign) {
                  case "line" -> process.print(StreamName.STDERR, "step\n");
                  case "unfinished line" -> process.print(StreamName.STDOUT, ".");
                  case "heartbeat" -> pmix.heartbeat();
                  default ->
                      simulation
                          .files()
                          .merge(
                              process.environment().get("CONVENE_HEARTBEAT"), "x", String::concat);
                }
              }
              return process.hang();
            });

    assertThat(result.status()).isEqualTo(124);
    assertThat(simulation.duration()).isBetween(ofSeconds(95 + 20), ofSeconds(95 + 24));
    assertThat(simulation.notices().getFirst())
        .startsWith("no rank has made progress for 20 s, and");
  }

  @Test
  void aWarningComesOnceInEachSilence() {
    WatchdogLimits limits = new WatchdogLimits(Optional.of(ofSeconds(10)), Optional.empty());
    JobResult result =
        simulation
            .spec(spec -> Supervision.with(spec, limits))
            .run(
                1,
                process -> {
                  process.sleep(ofSeconds(60));
                  process.print(StreamName.STDOUT, "step\n");
                  process.sleep(ofSeconds(60));
                  return 0;
                });

    assertThat(result.status()).isZero();
    assertThat(simulation.notices()).hasSize(2).allMatch(text -> text.contains("for 10 s"));
  }

  @Test
  void theSilenceOfASuspendedJobCountsFromItsResumption() {
    simulation
        .at(ofSeconds(15), family -> family.forward(Signal.STOP))
        .at(ofSeconds(100), family -> family.forward(Signal.CONT));

    assertThat(simulation.run(12, SimProcess::hang).status()).isEqualTo(124);
    assertThat(simulation.duration()).isBetween(ofSeconds(119), ofSeconds(124));
  }

  @Test
  void aJobThatGoesOnWhileItsStacksAreTakenIsNotEnded() {
    JobResult result =
        simulation
            .slowStacks(ofSeconds(10))
            .run(
                1,
                process -> {
                  process.sleep(ofSeconds(25));
                  process.print(StreamName.STDOUT, "step\n");
                  process.sleep(ofSeconds(10));
                  return 0;
                });

    assertThat(result.failure()).isEmpty();
    assertThat(simulation.notices()).hasSize(1);
  }

  @Test
  void aHeldJobIsNotHung() {
    simulation.spec(spec -> spec.feature(Feature.HOLD_IN_INIT, true).timeout(ofSeconds(100)));

    JobResult result = simulation.run(2, process -> new SimPmix(process).finish());

    assertThat(result.failure().orElseThrow().message()).contains("ran out of time");
  }

  @Test
  void norIsOneWhoseReaderStalls() {
    JobResult result =
        simulation
            .stalledReader()
            .spec(spec -> spec.timeout(ofSeconds(100)))
            .run(
                1,
                process -> {
                  process.print(StreamName.STDOUT, "step\n");
                  return process.hang();
                });

    assertThat(result.failure().orElseThrow().message()).contains("ran out of time");
  }

  @Test
  void norOneThatSavesItsStateAfterSlurmsSignal() {
    JobResult result =
        simulation
            .slurmSignal(0, ofSeconds(5), Signal.TERM)
            .run(
                1,
                process -> {
                  process.ignoreTerm();
                  process.sleep(ofSeconds(60));
                  return 0;
                });

    assertThat(result.failure()).isEmpty();
  }
}
