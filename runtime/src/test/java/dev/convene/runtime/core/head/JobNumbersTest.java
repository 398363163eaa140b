package dev.convene.runtime.core.head;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JobNumbersTest {
  private final JobNumbers numbers = new JobNumbers();

  @Test
  void noLaterJobSharesTheLowBitsOfOneThatLives() {
    int lasting = numbers.take();
    int previous = lasting;
    for (int job = 0; job < 200_000; job++) {
      int number = numbers.take();
      assertThat(number).isGreaterThan(previous);
      assertThat(number & 0xffff).isBetween(1, 0xfffd).isNotEqualTo(lasting);
      numbers.release(number);
      previous = number;
    }
  }

  @Test
  void aFullPoolHasANumberAgainWhenAJobEnds() {
    assertThat(IntStream.generate(numbers::take).limit(65_533).min()).hasValue(1);
    assertThat(numbers.take()).isEqualTo(JobNumbers.NONE);
    numbers.release(7);
    assertThat(numbers.take()).isGreaterThan(0xffff).matches(number -> (number & 0xffff) == 7);
  }
}
