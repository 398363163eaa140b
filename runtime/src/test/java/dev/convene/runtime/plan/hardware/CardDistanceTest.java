package dev.convene.runtime.plan.hardware;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.text.Ranges;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CardDistanceTest {
  @ParameterizedTest
  @CsvSource({
    "0-3,  0-7, 1-2, 1, 1",
    "0-3,  0-7, 3-4, 1, 2",
    "0-3,  0-7, 4,   2, 2",
    "0-3,  0-7, 3-8, 1, 3",
    "0-3,  0-7, 8,   3, 3",
    "0-7,  0-7, 0,   2, 2",
    "0-15, '',  0,   3, 3"
  })
  void aCardIsInTheNumaNodeOrThePackageOrNeither(
      String near, String inPackage, String rank, int min, int max) {
    var location = new Location("0000:01:00.0", OptionalInt.empty(), cpus(near));
    var card = new NetworkCard("mlx5_0", true, location, "", cpus(inPackage));

    assertThat(CardDistance.of(card, cpus(rank))).isEqualTo(new CardDistance(min, max));
  }

  private static CpuSet cpus(String list) {
    return CpuSet.of(Ranges.parse(list).orElse(List.of()));
  }
}
