package dev.convene.runtime;

import static dev.convene.runtime.sim.Stalls.FOR_EVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import dev.convene.runtime.sim.ToolSimulation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files, starts and kills that hang. Each wait is named, and each ending has a bound. */
class StallsTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final Simulation simulation = new Simulation().hosts(2, 2).mapBy("node");

  private void cancelAt(Duration time) {
    simulation.at(time, job -> job.cancel(new Failure.Cancelled(Signal.INT), Signal.INT));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/tmp", "/bin/app", "/work/ucx.conf", "/proc/net/route"})
  void aFileThatIsSlowBeforeTheStartIsNamedAndWaitedFor(String path) {
    simulation.stallFile(1, path, MINUTE);

    assertThat(simulation.run(2, process -> 0).failure()).isEmpty();

    assertThat(simulation.processes()).extracting(SimProcess::hostName).containsExactly("a", "b");
    assertThat(simulation.notices())
        .containsExactly(
            "Convene on b has waited 30 s for '"
                + path
                + "', to start the job; its file system may hang");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aSignalEndsAJobWhoseFileHangs(int node) {
    simulation.stallFile(node, "/bin/app", FOR_EVER);
    cancelAt(Duration.ofSeconds(10));

    assertThat(simulation.run(2, SimProcess::hang).status()).isEqualTo(130);

    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(14));
    assertThat(simulation.notices())
        .contains(
            "stopped waiting for '/bin/app' on "
                + Simulation.hostName(node)
                + ", which does not answer");
  }

  @Test
  void aFileThatHangsHoldsUpNoOtherJob() {
    simulation.stallFile(0, "/bin/app", FOR_EVER);
    App other = ToolSimulation.spec(1).apps().getFirst();
    App elsewhere =
        new App(
            List.of("other"),
            other.ranks(),
            other.environment(),
            "/work",
            List.of(),
            List.of(),
            Optional.empty());
    simulation.also(Duration.ofSeconds(1), JobSpec.of("other").apps(List.of(elsewhere)));
    cancelAt(MINUTE);

    simulation.run(
        1,
        process ->
            process.now().compareTo(Duration.ofSeconds(2)) < 0 && process.hostName().equals("a")
                ? 0
                : 1);

    assertThat(simulation.otherResults()).extracting(JobResult::status).containsExactly(0);
  }

  @Test
  void aDirectoryThatCannotBeRemovedIsLeftAndTheJobPasses() {
    simulation.stallFile(1, "/scratch", FOR_EVER);

    assertThat(simulation.run(2, process -> 0).failure()).isEmpty();

    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(4));
    assertThat(simulation.notices())
        .containsExactly("stopped waiting for '/scratch' on b, which does not answer");
  }

  @Test
  void aSpawnsHostfileIsReadOffTheLoop() {
    simulation.file("/work/hosts", "b\n").stallFile(0, "/work/hosts", MINUTE);

    simulation.succeeds(
        1,
        (process, pmix) -> {
          if (process.job() == 1) {
            assertThat(pmix.spawn("child", 1, new Info("hostfile", Value.of("hosts"))))
                .endsWith("@2");
          }
        });

    assertThat(simulation.processes()).extracting(SimProcess::hostName).containsExactly("a", "b");
    assertThat(simulation.notices())
        .singleElement()
        .asString()
        .contains("on a has waited 30 s for '/work/hosts', for a spawn");
  }

  @Test
  void aCollectedFileThatHangsIsNamedAndATimeoutEndsTheWait() {
    simulation.spec(
        spec -> spec.harvest(new Harvest("FOLDER", "/home", "probe.so")).timeout(MINUTE));
    simulation.stallFile(0, "/home/b.clock", FOR_EVER);

    assertThat(simulation.run(2, process -> 0).status()).isEqualTo(124);

    assertThat(simulation.duration()).isLessThan(MINUTE.plusSeconds(5));
    assertThat(simulation.notices())
        .anyMatch(text -> text.contains("on a has waited 30 s for '/home/b.clock'"))
        .contains("not all files came from b: '/home/b.clock' does not answer");
  }

  @Test
  void aStalledExecIsNamedAndKilledByATimeout() {
    simulation.stallExec(1, FOR_EVER, true).spec(spec -> spec.timeout(MINUTE));

    assertThat(simulation.run(2, SimProcess::hang).status()).isEqualTo(124);

    assertThat(simulation.duration()).isLessThan(MINUTE.plusSeconds(1));
    assertThat(simulation.notices())
        .contains(
            "rank 1 has waited 30 s on b for the exec of '/bin/app'; its file system may hang");
  }

  @Test
  void anExecThatCannotBeKilledIsLeftBehindAndItsProcessKilledWhenItComes() {
    simulation.stallExec(1, Duration.ofMinutes(5), false);
    cancelAt(Duration.ofSeconds(1));

    assertThat(simulation.run(2, SimProcess::hang).status()).isEqualTo(130);

    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(14));
    assertThat(simulation.notices())
        .contains("left rank 1 behind on b: pid 1001 is in state D 7 s after SIGKILL");
    assertThat(simulation.processes()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aFailureIsToldAtOnceAndARankInStateDIsLeftBehind(int frozen) {
    JobResult result =
        simulation.run(
            2,
            process -> {
              if (process.rank() == frozen) {
                process.freeze(FOR_EVER);
              }
              process.sleep(Duration.ofSeconds(1));
              return 3;
            });

    assertThat(result.status()).isEqualTo(3);
    assertThat(simulation.timeOf("exited with code 3; ending the job"))
        .isLessThan(Duration.ofMillis(2100));
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(1 + 5 + 10));
    assertThat(simulation.notices().getLast())
        .isEqualTo(
            "left rank %d behind on %s: pid %d is in state D 7 s after SIGKILL"
                .formatted(frozen, Simulation.hostName(frozen), 1000 + frozen));
  }

  @Test
  void aJobThatEndsAtOnceTellsItsFailureOnlyInItsResult() {
    assertThat(simulation.run(2, process -> process.rank() == 0 ? 3 : process.hang()).status())
        .isEqualTo(3);
    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void ofManyRanksInStateDTheFirstAreNamedOneByOne() {
    Simulation crowded = new Simulation().spec(spec -> spec.oversubscribe().timeout(MINUTE));

    crowded.run(
        20,
        process -> {
          process.freeze(Duration.ofMinutes(10));
          return 0;
        });

    assertThat(crowded.notices().getLast().lines())
        .hasSize(17)
        .endsWith("left ranks 16-19 behind on a too");
  }
}
