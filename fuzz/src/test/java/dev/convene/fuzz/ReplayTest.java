package dev.convene.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.convene.buffer.bytes.ByteWriter;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The part of fuzzing that is the same in every run. Jazzer's own path depends on timing. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ReplayTest {
  private static final int ROUNDS = 300;

  /** A seed that is refused would take the fuzzer no further than the first check. */
  @ParameterizedTest
  @EnumSource
  void everySeedIsTaken(NamedTarget named) throws IOException {
    FuzzTarget target = named.target();
    for (byte[] seed : target.seeds()) {
      assertThat(target.read(seed)).as(() -> HexFormat.of().formatHex(seed)).isTrue();
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatOnceShowedAFaultDoesNoMore(NamedTarget named) throws IOException {
    FuzzTarget target = named.target();
    named.found().forEach(input -> assertHarmless(target, input));
  }

  @ParameterizedTest
  @EnumSource
  void seededDamageIsHarmless(NamedTarget named) throws IOException {
    FuzzTarget target = named.target();
    List<byte[]> seeds = target.seeds();
    Random random = new Random(1);
    for (int round = 0; round < ROUNDS; round++) {
      assertHarmless(target, damage(seeds.get(round % seeds.size()), random));
    }
  }

  /** Puts up to two random bytes in the place of up to two others. */
  private static byte[] damage(byte[] whole, Random random) {
    int from = random.nextInt(whole.length);
    byte[] noise = new byte[random.nextInt(3)];
    random.nextBytes(noise);
    int to = Math.min(whole.length, from + random.nextInt(3));
    return new ByteWriter()
        .bytes(whole, 0, from)
        .bytes(noise)
        .bytes(whole, to, whole.length)
        .toArray();
  }

  private static void assertHarmless(FuzzTarget target, byte[] input) {
    assertThatCode(() -> target.read(input))
        .as(() -> HexFormat.of().formatHex(input))
        .doesNotThrowAnyException();
  }
}
