package dev.convene.comm.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
  private static final int FRAMES = 300_000;

  @ParameterizedTest
  @ValueSource(ints = {32 << 10, 512 << 10})
  @Timeout(120)
  void noFrameIsLostDoubledReorderedOrTorn(int bulk) {
    Area memory = Ring.allocate(Ring.footprint(bulk));
    byte[] noise = new byte[bulk];
    new Random(1).nextBytes(noise);
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> write(new Ring(memory, 0, bulk), Span.of(noise), Ring.maxPayload(bulk)));

    Ring reader = new Ring(memory, 0, bulk);
    SplittableRandom sizes = new SplittableRandom(2);
    Frame frame = new Frame();
    for (int i = 0; i < FRAMES; i++) {
      until(() -> reader.peek(frame));
      assertThat(new long[] {frame.tag, frame.collectiveCount, frame.size})
          .isEqualTo(new long[] {i, ~i, size(sizes, Ring.maxPayload(bulk))});
      MemorySegment wanted = MemorySegment.ofArray(noise).asSlice(i % 1021, frame.size);
      assertThat(memory.segment.asSlice(frame.payload, frame.size).mismatch(wanted)).isEqualTo(-1);
      // What is read may be overwritten at once, and must not be mistaken for a frame.
      memory.segment.asSlice(frame.payload, frame.size).fill((byte) i);
      reader.consume(frame);
    }
    writing.join();
    assertThat(reader.peek(frame)).isFalse();
  }

  @Test
  void aSleepingReaderIsWokenOnce() {
    Area memory = Ring.allocate(Ring.footprint(32 << 10));
    Ring writer = new Ring(memory, 0, 32 << 10);
    assertThat(writer.takeWakeup()).isFalse();
    new Ring(memory, 0, 32 << 10).setReaderSleeps(true);
    assertThat(writer.takeWakeup()).isTrue();
    assertThat(writer.takeWakeup()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4, 8, 12, 16, 24, 32})
  void allPairsOfRanksFitInAContainer(int ranks) {
    long space = 64 << 20;
    assertThat((long) Ring.footprint(SharedMemoryFile.bulk(space, ranks)) * ranks * (ranks - 1))
        .isLessThan(space);
  }

  private static void write(Ring ring, Span noise, int largest) {
    SplittableRandom sizes = new SplittableRandom(2);
    Frame frame = new Frame();
    for (int i = 0; i < FRAMES; i++) {
      frame.tag = i;
      frame.collectiveCount = ~i;
      frame.size = size(sizes, largest);
      until(() -> ring.write(frame, noise, frame.tag % 1021));
    }
  }

  private static int size(SplittableRandom random, int largest) {
    return Math.min(largest, random.nextInt(1 << random.nextInt(17)));
  }

  private static void until(BooleanSupplier step) {
    for (int tries = 0; !step.getAsBoolean(); tries++) {
      if (tries > 1000) {
        assertThat(Thread.interrupted()).isFalse();
        LockSupport.parkNanos(1000);
      }
    }
  }
}
