package dev.convene.runtime.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A message that a dispatch does not know is a bug and throws, but a late one is dropped. */
class DispatchTest {
  private static final int JOB = 1;
  private static final Message.FetchFile FETCH = new Message.FetchFile(JOB, 0, 0, 0);

  /** Each message, whether it goes to the Head, and the class that must refuse it. */
  static Stream<Arguments> misplaced() {
    return Stream.of(
        Arguments.of(new Message.Close(JOB), true, "Head"),
        Arguments.of(Message.FileChunk.ofLostHost(FETCH), true, "RunningJob"),
        Arguments.of(new Message.PoolNotice("text"), false, "Node"),
        Arguments.of(FETCH, false, "SubtreeJob"));
  }

  @ParameterizedTest
  @MethodSource("misplaced")
  void anUnknownMessageThrows(Message message, boolean toHead, String dispatcher) {
    Simulation simulation = new Simulation().inject(Duration.ofSeconds(1), toHead, message);
    assertThatThrownBy(() -> runForTwoSeconds(simulation))
        .rootCause()
        .hasMessage("unexpected message " + message.getClass().getSimpleName())
        .satisfies(
            e -> assertThat(e.getStackTrace()[1].getFileName()).isEqualTo(dispatcher + ".java"));
  }

  @Test
  void aLateMessageForAJobThatHasEndedIsDropped() {
    Simulation simulation =
        new Simulation()
            .inject(Duration.ofSeconds(9), true, new Message.Started(JOB))
            .inject(Duration.ofSeconds(9), false, new Message.Stop(JOB, Signal.TERM));
    assertThat(runForTwoSeconds(simulation).status()).isZero();
  }

  private static JobResult runForTwoSeconds(Simulation simulation) {
    return simulation.run(
        1,
        process -> {
          process.sleep(Duration.ofSeconds(2));
          return 0;
        });
  }
}
