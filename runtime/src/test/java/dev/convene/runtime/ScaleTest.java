package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.sim.Traffic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job costs the tree as it grows. */
class ScaleTest {
  @Test
  void theHeadsMessagesGrowWithItsFanOutAlone() {
    Traffic small = Scale.run(21, 2, 4);
    Traffic large = Scale.run(341, 8, 4);
    assertThat(large.messages()).isGreaterThan(15 * small.messages());
    assertThat(large.atRoot()).isEqualTo(small.atRoot()).isEqualTo(4 * 7);
  }

  @ParameterizedTest
  @CsvSource({"5, 2", "21, 4", "85, 6", "341, 8"})
  void aFencesRoundsGrowWithTheLogarithmOfTheHosts(int hosts, int rounds) {
    assertThat(Scale.run(hosts, 1, 4).fenceRounds()).isEqualTo(rounds);
  }
}
