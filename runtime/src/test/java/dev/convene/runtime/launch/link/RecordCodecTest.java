package dev.convene.runtime.launch.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records as bytes. The simulator's links carry every kind of message through it too. */
@Timeout(60)
class RecordCodecTest {
  /** Something of each plain shape. */
  public record Sample(
      long number,
      double fraction,
      Duration time,
      Optional<String> text,
      Map<Integer, List<Boolean>> nested,
      BitSet bits) {}

  /** As deep as its bytes say. */
  public record Chain(Optional<Chain> next) {}

  @ParameterizedTest
  @ValueSource(longs = {0, -1, 63, 64, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE})
  void valuesComeBackEqual(long number) {
    Sample sample =
        new Sample(
            number,
            Double.longBitsToDouble(number),
            Duration.ofNanos(number),
            Optional.of(RawText.decode(new byte[] {'a', (byte) 0xff, (byte) 0xc3, (byte) 0xb6})),
            Map.of((int) number, List.of(true, false)),
            BitSet.valueOf(new long[] {number, 0, ~number}));

    assertThat(decode(Sample.class, RecordCodec.encode(Sample.class, sample))).isEqualTo(sample);
  }

  @Test
  void placementTakesRoomByItsHostsAndNotByItsRanks() {
    byte[] bytes = RecordCodec.encode(Placement.class, placement(100_000));

    assertThat(bytes).hasSizeLessThan(40);
    assertThat(decode(Placement.class, bytes).sizeOn(1)).isEqualTo(50_000);
  }

  @Test
  void messageThatIsCutShortOrRunsOnIsMalformed() {
    byte[] whole = launch();
    for (int length = 0; length <= whole.length + 1; length++) {
      byte[] bytes = Arrays.copyOf(whole, length);
      if (length != whole.length) {
        assertThatThrownBy(() -> decode(Message.class, bytes))
            .isInstanceOf(MalformedException.class);
      }
    }
  }

  @Test
  void damagedMessageIsAnotherMessageOrMalformed() {
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
      byte[] bytes = launch();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        decode(Message.class, bytes);
      } catch (MalformedException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 4999);
  }

  @Test
  void endlessNestingIsRefused() {
    byte[] ones = new byte[100_000];
    Arrays.fill(ones, (byte) 2);

    assertThatThrownBy(() -> decode(Chain.class, ones)).hasMessageContaining("nested more than");
  }

  private static byte[] launch() {
    return RecordCodec.encode(
        Message.class,
        new Message.Launch(
            1, "job", JobSpec.of("app", "in"), placement(4), Map.of(), Map.of(), Optional.empty()));
  }

  private static Placement placement(int size) {
    int[] hostOfRank = new int[size];
    Arrays.fill(hostOfRank, size / 2, size, 1);
    List<Placement.Stop> hosts = List.of(new Placement.Stop("a", 0), new Placement.Stop("b", 1));
    return new Placement(hosts, hostOfRank, new int[] {size}, size);
  }

  private static <T> T decode(Class<T> type, byte[] bytes) {
    return RecordCodec.decode(type, bytes);
  }
}
