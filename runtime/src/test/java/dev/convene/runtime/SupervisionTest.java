package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How jobs end, and how their output gets out. */
class SupervisionTest {
  private static final String LINE = "x".repeat(49_999) + "\n";

  private final Simulation simulation = new Simulation();

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void aRankThatNeverJoinsEndsTheJobWheneverItLeaves(int seconds) {
    JobResult result =
        simulation.run(
            2,
            process -> {
              process.sleep(Duration.ofSeconds(process.rank() == 1 ? seconds : 1));
              if (process.rank() == 0) {
                new SimPmi(process).barrier();
              }
              return 0;
            });
    assertThat(result.status()).isEqualTo(125);
    assertThat(result.failure().orElseThrow().message())
        .isEqualTo("rank 1 on a ended without calling MPI_Init, but rank 0 waits for it");
    assertThat(simulation.duration()).isLessThan(Duration.ofSeconds(6));
  }

  @Test
  void aRankMayRunSeveralProgramsInTurn() {
    JobResult result =
        simulation.run(
            2,
            process -> {
              for (int program = 0; program < 20; program++) {
                SimPmix pmix = new SimPmix(process);
                pmix.fence();
                pmix.finish();
              }
              return 0;
            });
    assertThat(result.status()).isZero();
  }

  @Test
  void aCrashThatAWrapperHidesIsPointedOut() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              new SimPmix(process).socket().hangUp();
              process.sleep(Duration.ofMinutes(1));
              return 0;
            });
    assertThat(simulation.notices())
        .hasSize(2)
        .endsWith("a rank that has initialized MPI or PMIx must finalize it before it exits")
        .first()
        .asString()
        .startsWith("rank 0 on a lost its connection 30 s ago");
    assertThat(result.failure()).containsInstanceOf(Failure.Unfinalized.class);
  }

  @Test
  void anAbortCodeWhoseLowBitsAreZeroIsStillAFailure() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              new SimPmix(process).call(new PmixRequest.Abort(256, "why\033[2J"));
              return process.hang();
            });
    assertThat(result.status()).isOne();
    assertThat(result.failure().orElseThrow().message())
        .isEqualTo("rank 0 on a aborted the job with code 256: why\\x1b[2J");
  }

  @Test
  void theGraceIsKeptAndNoLonger() {
    simulation.at(
        Duration.ofSeconds(1), run -> run.cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM));
    JobResult result =
        simulation.run(
            2,
            process -> {
              process.ignoreTerm();
              return process.hang();
            });
    assertThat(result.status()).isEqualTo(143);
    assertThat(simulation.duration()).isBetween(Duration.ofSeconds(6), Duration.ofMillis(6100));
    assertThat(simulation.notices())
        .singleElement()
        .asString()
        .startsWith("killing ranks 0-1, still running after 5 s");
  }

  @Test
  void aSlowReaderSlowsTheRanks() {
    JobResult result =
        simulation
            .slowReader(Duration.ofSeconds(2))
            .run(
                4,
                process -> {
                  IntStream.range(0, 60).forEach(i -> process.print(StreamName.STDOUT, LINE));
                  assertThat(process.now()).isGreaterThan(Duration.ofSeconds(5));
                  return 0;
                });
    assertThat(result.status()).isZero();
    assertThat(simulation.mostUnconsumed()).isLessThan(1_200_000);
    assertThat(simulation.frames()).allMatch(frame -> frame.endsWith("\n"));
  }

  @Test
  void aReaderThatHasStalledCannotOutlastTheTimeout() {
    Patience patience =
        new Patience(
            Optional.of(Duration.ofMinutes(1)), Duration.ofSeconds(5), Duration.ofSeconds(30));
    JobResult result =
        simulation
            .stalledReader()
            .spec(spec -> spec.patience(patience))
            .run(
                2,
                process -> {
                  process.sleep(Duration.ofSeconds(process.rank()));
                  while (process.rank() == 0) {
                    process.print(StreamName.STDOUT, LINE);
                  }
                  return 3;
                });
    assertThat(result.status()).isEqualTo(3);
    assertThat(result.outputAbandoned()).isTrue();
    assertThat(simulation.notices())
        .containsExactly(
            "rank 1 on a exited with code 3; ending the job",
            "rank 1 on a exited with code 3; waiting for the rest of the job's stdout to be read");
  }

  @Test
  void aPromptShowsButHalfOfAFlushedLineWaits() {
    Streams prompts =
        new Streams(Stdin.NONE, false, false, Streams.Unfinished.SHOW, Streams.Unfinished.SHOW);
    simulation
        .spec(spec -> spec.streams(prompts))
        .run(
            1,
            process -> {
              process.print(StreamName.STDOUT, "name? ");
              process.sleep(Duration.ofMillis(150));
              assertThat(simulation.frames()).containsExactly("name? ");
              process.print(StreamName.STDERR, "y".repeat(4096));
              process.sleep(Duration.ofSeconds(10));
              assertThat(simulation.frames()).hasSize(1);
              return 0;
            });
  }
}
