package dev.convene.comm;

import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJob;
import static dev.convene.comm.SimulatedRank.runJobs;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Strided and indexed slices, against a model that lists the index of each element. */
@Timeout(300)
class SlicesTest {
  /** A slice, the whole memory under it, and the index there of each of its elements. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Shape(Slice slice, MemorySegment memory, int[] indices) {
    /** Random blocks with {@code count} elements, in an array or a segment that is full of -1. */
    static Shape random(SplittableRandom random, int count) {
      int[] array = new int[3 * count + 20];
      MemorySegment memory =
          random.nextBoolean()
              ? MemorySegment.ofArray(array)
              : Arena.ofAuto().allocate(JAVA_INT, array.length);
      memory.fill((byte) -1);
      Slice data =
          memory.isNative()
              ? Slice.of(memory.asSlice(3 * Integer.BYTES), JAVA_INT)
              : Slice.of(array, 3, array.length - 3);
      List<int[]> blocks = new ArrayList<>();
      Slice slice;
      if (random.nextBoolean()) {
        int length = new int[] {1, 1, 2, 6, count}[random.nextInt(5)];
        int step = length + random.nextInt(3);
        int stride = random.nextBoolean() ? step : -step;
        int from = random.nextInt(4) + (stride < 0 ? step * (count / length - 1) : 0);
        slice = Slice.strided(data, from, count / length, length, stride);
        for (int block = 0; block < count / length; block++) {
          blocks.add(new int[] {from + block * stride, length});
        }
      } else {
        for (int left = count, at = 0, length; left > 0; left -= length) {
          length = Math.min(left, random.nextInt(1 << random.nextInt(1, 9)));
          blocks.add(new int[] {at, length});
          at += length + random.nextInt(Math.min(length, 2) + 1);
        }
        Collections.shuffle(blocks, new Random(random.nextLong()));
        slice =
            Slice.indexed(
                data,
                blocks.stream().mapToInt(block -> block[0]).toArray(),
                blocks.stream().mapToInt(block -> block[1]).toArray());
      }
      return new Shape(
          slice,
          memory,
          blocks.stream().flatMapToInt(b -> IntStream.range(3 + b[0], 3 + b[0] + b[1])).toArray());
    }

    Shape fill(int[] values) {
      for (int i = 0; i < values.length; i++) {
        memory.setAtIndex(JAVA_INT, indices[i], values[i]);
      }
      return this;
    }

    /** The first elements have these values, and all other memory is unchanged. */
    void assertHolds(int[] values) {
      int[] expected = new int[(int) memory.byteSize() / Integer.BYTES];
      Arrays.fill(expected, -1);
      for (int i = 0; i < values.length; i++) {
        expected[indices[i]] = values[i];
      }
      assertThat(Arrays.mismatch(memory.toArray(JAVA_INT), expected)).isEqualTo(-1);
    }
  }

  /** Inline, eager, and of several frames whose ends fall inside blocks. */
  private static int randomCount(SplittableRandom random) {
    return new int[] {6, 48, 1200, 36_000}[random.nextInt(4)];
  }

  @Test
  void aMessageGoesFromAnyShapeToAnyOther() {
    runJobs(
        60,
        2,
        me -> {
          int count = randomCount(me.shared);
          int other = 1 - me.rank;
          Shape out = Shape.random(me.own, count).fill(message(me.rank, count));
          Shape in = Shape.random(me.own, count + 6 * me.own.nextInt(2));
          me.jitter();
          Request send = me.world.sendAsync(out.slice, other, 0);
          me.jitter();
          assertThat(me.world.receive(in.slice, other, 0)).isEqualTo(new Status(other, 0, count));
          assertThat(send.await().count()).isEqualTo(count);
          in.assertHolds(message(other, count));
          out.assertHolds(message(me.rank, count));
        });
  }

  @Test
  void collectivesTakeAnyShape() {
    runJobs(
        24,
        3,
        me -> {
          int count = Math.min(randomCount(me.shared), 18_000);
          int[] sum = new int[count];
          Arrays.setAll(sum, i -> 3 * 1_000_003 + 3 * (i + 1));
          int[] all =
              IntStream.range(0, 3).flatMap(id -> Arrays.stream(message(id, count))).toArray();

          Shape own = Shape.random(me.own, count).fill(message(me.rank, count));
          Shape gathered = Shape.random(me.own, 3 * count);
          me.world.allGather(own.slice, gathered.slice);
          gathered.assertHolds(all);

          Shape exchanged = Shape.random(me.own, 3 * count);
          me.world.allToAll(gathered.slice, exchanged.slice);
          exchanged.assertHolds(
              IntStream.range(0, 3).flatMap(_ -> Arrays.stream(message(me.rank, count))).toArray());

          Shape block = Shape.random(me.own, count);
          me.world.reduceScatter(gathered.slice, block.slice, Op.MAX);
          block.assertHolds(message(me.rank, count));

          me.world.broadcast(block.slice, 1);
          block.assertHolds(message(1, count));

          me.world.allReduce(own.slice, Op.SUM);
          own.assertHolds(sum);
        });
  }

  /** On each rank, a copy from the first element to the last would overwrite its own source. */
  @Test
  void aBlockWithGapsMayBeAPartOfAll() {
    runJobs(
        2,
        2,
        me -> {
          int[] all = IntStream.range(0, 8).map(i -> 10 * me.rank + i).toArray();
          int[] gathered = all.clone();
          Slice block = Slice.strided(gathered, me.rank == 0 ? 3 : 0, 4, 1, me.rank == 0 ? -1 : 2);
          me.world.allGatherAsync(block, gathered).await();
          assertThat(gathered).containsExactly(3, 2, 1, 0, 10, 12, 14, 16);

          System.arraycopy(all, 0, gathered, 0, 8);
          me.world.gather(block, gathered, 1);
          if (me.rank == 1) {
            assertThat(gathered).containsExactly(3, 2, 1, 0, 10, 12, 14, 16);
          }

          me.world.scatter(all, Slice.strided(all, 0, 4, 1, 2), 0);
          assertThat(new int[] {all[0], all[2], all[4], all[6]})
              .isEqualTo(IntStream.range(4 * me.rank, 4 * me.rank + 4).toArray());
        });
  }

  /** A long sum of doubles has a path of its own. */
  @Test
  void aSumOfAColumnOfDoublesLeavesTheOtherColumn() {
    runJobs(
        3,
        3,
        me -> {
          double[] grid = new double[2 * 3000];
          Arrays.setAll(grid, i -> i);
          me.world.allReduce(Slice.strided(grid, 1, 3000, 1, 2), Op.SUM);
          double[] expected = new double[grid.length];
          Arrays.setAll(expected, i -> i % 2 == 0 ? i : 3 * i);
          assertThat(grid).isEqualTo(expected);
        });
  }

  @ParameterizedTest
  @EnumSource
  void aColumnOfEveryTypeIsCopiedBothWays(Element element) {
    int size = 1 << element.shift;
    byte[] bytes = new byte[6 * size];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (element == Element.BOOLEAN ? 1 : i + 1);
    }
    byte[] expected = new byte[bytes.length];
    for (int i = 0; i < 3; i++) {
      System.arraycopy(bytes, i * size, expected, (2 * i + 1) * size, size);
    }
    ValueLayout layout =
        switch (element) {
          case BYTE -> JAVA_BYTE;
          case BOOLEAN -> ValueLayout.JAVA_BOOLEAN;
          case CHAR -> ValueLayout.JAVA_CHAR;
          case SHORT -> ValueLayout.JAVA_SHORT;
          case INT -> JAVA_INT;
          case FLOAT -> ValueLayout.JAVA_FLOAT;
          case LONG -> ValueLayout.JAVA_LONG;
          case DOUBLE -> ValueLayout.JAVA_DOUBLE;
        };
    List<Object> grids =
        List.of(
            java.lang.reflect.Array.newInstance(element.type, 6),
            Slice.of(Arena.ofAuto().allocate(layout, 6), layout));
    runJob(
        0,
        1,
        me -> {
          for (Object grid : grids) {
            Slice column = Slice.strided(grid, 1, 3, 1, 2);
            byte[] first = Arrays.copyOf(bytes, 3 * size);
            me.world.sendReceive(first, 0, 0, column, 0, 0);
            me.world.send(grid, 0, 0);
            assertThat(me.world.receiveBytes(0, 0)).isEqualTo(expected);
            me.world.send(column, 0, 0);
            assertThat(me.world.receiveBytes(0, 0)).isEqualTo(first);
          }
        });
  }

  @Test
  void slicesOverlapExactlyIfTheyShareAnElement() {
    SplittableRandom random = new SplittableRandom(1);
    int overlapping = 0;
    for (int round = 0; round < 5000; round++) {
      int[] array = new int[60];
      int stride = random.nextInt(-6, 7);
      Span[] spans = new Span[2];
      for (int side = 0; side < 2; side++) {
        int from = random.nextInt(20, 36);
        int length = random.nextInt(4);
        int step = random.nextInt(4) == 0 ? random.nextInt(-6, 7) : stride;
        int[] starts = IntStream.range(0, random.nextInt(5)).map(i -> from + i * step).toArray();
        int[] lengths = Arrays.stream(starts).map(_ -> length).toArray();
        Slice slice =
            random.nextInt(3) == 0
                ? Slice.indexed(array, starts, lengths)
                : Slice.strided(array, from, starts.length, length, step);
        spans[side] = slice.span;
        boolean repeats = false;
        for (int start : starts) {
          for (int i = start; i < start + length; i++) {
            repeats |= (array[i] & (1 << side)) != 0;
            array[i] |= 1 << side;
          }
        }
        assertThat(slice.repeats).isEqualTo(repeats);
      }
      boolean shared = Arrays.stream(array).anyMatch(marks -> marks == 3);
      assertThat(spans[0].overlaps(spans[1])).as("round %d", round).isEqualTo(shared);
      overlapping += shared ? 1 : 0;
    }
    assertThat(overlapping).isBetween(500, 4500);
  }

  @Test
  void blocksThatOverlapCanOnlyBeSent() {
    runJob(
        0,
        1,
        me -> {
          Slice repeated = Slice.strided(new int[] {1, 2, 3}, 0, 2, 2, 1);
          me.world.send(repeated, 0, 0);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> me.world.receive(repeated, 0, 0))
              .withMessage("cannot receive into a slice whose blocks overlap");
          Slice readOnly = Slice.strided(IntBuffer.allocate(9).asReadOnlyBuffer(), 0, 4, 1, 2);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> me.world.receive(readOnly, 0, 0))
              .withMessage("cannot receive into read-only memory");
          assertThat(me.world.receiveInts(0, 0)).containsExactly(1, 2, 2, 3);
        });
  }

  @Test
  void aReductionRefusesBlocksOfASegmentWithNoType() {
    runJob(
        0,
        1,
        me -> {
          MemorySegment segment = Arena.ofAuto().allocate(32);
          for (int stride : new int[] {8, 16}) {
            Slice untyped = Slice.strided(segment, 0, 2, 8, stride);
            assertRefused("a reduction needs a type", () -> me.world.allReduce(untyped, Op.SUM));
            me.world.allReduce(
                Slice.strided(Slice.of(segment, JAVA_BYTE), 0, 2, 8, stride), Op.SUM);
          }
        });
  }

  @Test
  void badBlocksAreRefused() {
    int[] array = new int[10];
    assertThatIndexOutOfBoundsException()
        .isThrownBy(() -> Slice.strided(array, 1, 3, 2, 4))
        .withMessage("3 blocks of 2 ints from index 1 with stride 4 do not lie within 10 elements");
    for (long stride : new long[] {-2, Long.MAX_VALUE, Long.MIN_VALUE}) {
      assertThatIndexOutOfBoundsException().isThrownBy(() -> Slice.strided(array, 3, 3, 1, stride));
    }
    assertThatIndexOutOfBoundsException()
        .isThrownBy(() -> Slice.indexed(array, new int[] {0, 9}, new int[] {1, 2}))
        .withMessage("block 1, of 2 ints from index 9, does not lie within 10 elements");
    assertRefused("cannot have -1 blocks", () -> Slice.strided(array, 0, -1, 1, 1));
    assertRefused("too long", () -> Slice.strided(array, 0, Long.MAX_VALUE, 2, 0));
    assertRefused("is -1", () -> Slice.indexed(array, new int[1], new int[] {-1}));
    assertRefused("2 starts, but 1", () -> Slice.indexed(array, new int[2], new int[1]));
    assertRefused("not java.lang.String", () -> Slice.strided("text", 0, 1, 1, 1));
    assertRefused(
        "blocks of a strided", () -> Slice.strided(Slice.strided(array, 0, 3, 1, 2), 0, 1, 1, 1));
  }

  private static void assertRefused(String text, Runnable call) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(text);
  }
}
