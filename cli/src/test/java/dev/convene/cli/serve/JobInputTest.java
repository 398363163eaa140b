package dev.convene.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobObserver.Intake;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobInputTest {
  private final List<String> events = new ArrayList<>();
  private final JobInput input = new JobInput(offset -> events.add("ask " + offset));

  @Test
  void anAnswerForAnEarlierAttemptReachesNoRank() {
    input.attemptStarted(attempt("first"));
    answer("ab");
    input.attemptEnded();
    input.attemptStarted(attempt("second"));
    answer("cd");
    answer("ab");
    answer("");

    assertThat(events)
        .containsExactly("ask 0", "first ab", "ask 2", "ask 0", "second ab", "ask 2", "second ");
    assertThat(input.offer(new byte[1])).isFalse();
  }

  @Test
  void anAnswerBetweenAttemptsIsDropped() {
    input.attemptStarted(attempt("first"));
    input.attemptEnded();
    answer("ab");
    input.attemptStarted(attempt("second"));
    answer("ab");

    assertThat(events).containsExactly("ask 0", "ask 0", "second ab", "ask 2");
  }

  private void answer(String text) {
    assertThat(input.offer(text.getBytes(UTF_8))).isTrue();
  }

  private Intake attempt(String name) {
    return (bytes, taken) -> {
      events.add(name + " " + new String(bytes, UTF_8));
      taken.accept(true);
    };
  }
}
