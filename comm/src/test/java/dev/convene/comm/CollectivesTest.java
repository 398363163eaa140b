package dev.convene.comm;

import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJob;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares every collective with a sequential model, in simulated jobs of several sizes. */
@Timeout(300)
@ParameterizedClass
@ValueSource(ints = {1, 2, 3, 5, 7, 8})
class CollectivesTest {
  private static final int SEEDS = 3;

  /**
   * Ranges of counts, in ints. They lie on both sides of the limits that choose an algorithm: 256
   * bytes for a block, 8 KB for a reduction and 256 KB for a broadcast or an all-gather.
   */
  static final int[][] COUNTS = {{0, 1}, {2, 64}, {600, 2048}, {66_000, 70_000}};

  /** Composes maps x -> ax + b. It is not commutative, so it shows the order of the operands. */
  static final Op COMPOSE = Op.of(int[].class, 2, CollectivesTest::compose);

  @Parameter int size;

  @Test
  void noRankLeavesABarrierBeforeAllHaveEntered() {
    Seeds.each(
        SEEDS,
        seed -> {
          AtomicInteger entered = new AtomicInteger();
          runJob(
              seed,
              size,
              me -> {
                for (int round = 1; round <= 10; round++) {
                  me.jitter();
                  entered.incrementAndGet();
                  me.world.barrier();
                  assertThat(entered).hasValueGreaterThanOrEqualTo(round * size);
                }
              });
        });
  }

  @Test
  void broadcast() {
    forEachCount(
        (me, count) -> {
          int root = me.shared.nextInt(size);
          int[] data = message(me.rank, count);
          me.world.broadcast(data, root);
          assertThat(data).isEqualTo(message(root, count));
        });
  }

  @Test
  void reduceAndAllReduce() {
    forEachCount(
        (me, count) -> {
          int root = me.shared.nextInt(size);
          int[] expected = composed(size, count);
          int[] data = operand(me.rank, count);
          me.world.reduce(data, COMPOSE, root);
          assertThat(data).isEqualTo(me.rank == root ? expected : operand(me.rank, count));

          data = operand(me.rank, count);
          me.world.allReduce(data, COMPOSE);
          assertThat(data).isEqualTo(expected);
        });
  }

  @Test
  void reduceScatter() {
    forEachCount(
        (me, count) -> {
          int each = count / size / 2 * 2;
          int[] block = new int[each];
          me.world.reduceScatter(operand(me.rank, each * size), block, COMPOSE);
          assertThat(block)
              .isEqualTo(blockOf(composed(size, each * size), equalCounts(each), me.rank));

          int[] counts = Arrays.stream(randomCounts(me, each)).map(c -> c / 2 * 2).toArray();
          int total = Arrays.stream(counts).sum();
          block = new int[counts[me.rank]];
          me.world.reduceScatter(operand(me.rank, total), counts, block, COMPOSE);
          assertThat(block).isEqualTo(blockOf(composed(size, total), counts, me.rank));
        });
  }

  @Test
  void scans() {
    forEachCount(
        (me, count) -> {
          int[] data = operand(me.rank, count);
          me.world.scan(data, COMPOSE);
          assertThat(data).isEqualTo(composed(me.rank + 1, count));

          data = operand(me.rank, count);
          me.world.exclusiveScan(data, COMPOSE);
          assertThat(data).isEqualTo(composed(Math.max(1, me.rank), count));
        });
  }

  /** Such data is reduced in pieces of 1 MB. */
  @Test
  void reductionsOfMoreThanOnePiece() {
    int count = 270_000;
    int[] expected = composed(size, count);
    runJobs(
        1,
        size,
        me -> {
          int[] data = operand(me.rank, count);
          me.world.reduce(data, COMPOSE, size - 1);
          assertThat(data).isEqualTo(me.rank == size - 1 ? expected : operand(me.rank, count));

          data = operand(me.rank, count);
          me.world.scan(data, COMPOSE);
          assertThat(data).isEqualTo(composed(me.rank + 1, count));
        });
  }

  @Test
  void floatingPointSumsAreBitwiseIdenticalForShortAndLongData() {
    runJobs(
        SEEDS,
        size,
        me -> {
          double[] all = me.own.doubles(5000).toArray();
          double[] few = Arrays.copyOf(all, 100);
          double[] atRoot = all.clone();
          me.world.allReduce(all, Op.SUM);
          me.world.allReduce(few, Op.SUM);
          me.world.reduce(atRoot, Op.SUM, 0);
          me.world.broadcast(atRoot, 0);
          assertThat(all).isEqualTo(atRoot);
          assertThat(few).isEqualTo(Arrays.copyOf(all, few.length));
        });
  }

  @Test
  void gatherAndScatter() {
    forEachCount(
        (me, count) -> {
          int root = me.shared.nextInt(size);
          int each = blockCount(count);
          int[] all = me.rank == root ? new int[each * size] : null;
          int[] block = new int[each];
          me.world.gather(message(me.rank, each), all, root);
          assertThat(all).isEqualTo(me.rank == root ? joined(r -> message(r, each)) : null);
          me.world.scatter(all, block, root);
          assertThat(block).isEqualTo(message(me.rank, each));

          int[] counts = randomCounts(me, each);
          all = me.rank == root ? new int[Arrays.stream(counts).sum()] : null;
          block = new int[counts[me.rank]];
          me.world.gather(message(me.rank, block.length), all, counts, root);
          assertThat(all).isEqualTo(me.rank == root ? joined(r -> message(r, counts[r])) : null);
          me.world.scatter(all, counts, block, root);
          assertThat(block).isEqualTo(message(me.rank, block.length));
        });
  }

  @Test
  void allGather() {
    forEachCount(
        (me, count) -> {
          int each = blockCount(count);
          int[] all = new int[each * size];
          me.world.allGather(message(me.rank, each), all);
          assertThat(all).isEqualTo(joined(r -> message(r, each)));

          int[] counts = randomCounts(me, each);
          all = new int[Arrays.stream(counts).sum()];
          me.world.allGather(message(me.rank, counts[me.rank]), all, counts);
          assertThat(all).isEqualTo(joined(r -> message(r, counts[r])));
        });
  }

  @Test
  void allToAll() {
    forEachCount(
        (me, count) -> {
          int each = blockCount(count);
          int[] in = new int[each * size];
          me.world.allToAll(joined(to -> message(me.rank * size + to, each)), in);
          assertThat(in).isEqualTo(joined(from -> message(from * size + me.rank, each)));

          int[][] counts = new int[size][];
          Arrays.setAll(counts, _ -> randomCounts(me, each));
          int[] inCounts = Arrays.stream(counts).mapToInt(row -> row[me.rank]).toArray();
          int[] out = joined(to -> message(me.rank * size + to, counts[me.rank][to]));
          in = new int[Arrays.stream(inCounts).sum()];
          me.world.allToAll(out, counts[me.rank], in, inCounts);
          assertThat(in).isEqualTo(joined(from -> message(from * size + me.rank, inCounts[from])));
        });
  }

  /** Some ranks of the all-gather pass no displacements, since each rank has its own. */
  @Test
  void displacementsPlaceBlocksInAnyOrderAndLeaveTheGaps() {
    forEachCount(
        (me, count) -> {
          int root = me.shared.nextInt(size);
          int[] counts = randomCounts(me, blockCount(count));
          int[] own = message(me.rank, counts[me.rank]);
          Scattered expected = new Scattered(me, counts, r -> message(r, counts[r]));
          int[] all = expected.blank();
          me.world.gather(own, all, counts, expected.displacements, root);
          assertThat(all).isEqualTo(me.rank == root ? expected.data : expected.blank());

          int[] block = new int[own.length];
          me.world.scatter(all, counts, expected.displacements, block, root);
          assertThat(block).isEqualTo(own);

          if (me.own.nextBoolean()) {
            all = expected.blank();
            me.world.allGather(own, all, counts, expected.displacements);
            assertThat(all).isEqualTo(expected.data);
          } else {
            all = new int[Arrays.stream(counts).sum()];
            me.world.allGather(own, all, counts);
            assertThat(all).isEqualTo(joined(r -> message(r, counts[r])));
          }

          int[] outCounts = equalCounts(own.length);
          Scattered out =
              new Scattered(me, outCounts, to -> message(me.rank * size + to, own.length));
          expected =
              new Scattered(me, counts, from -> message(from * size + me.rank, counts[from]));
          all = expected.blank();
          me.world.allToAll(
              out.data, outCounts, out.displacements, all, counts, expected.displacements);
          assertThat(all).isEqualTo(expected.data);
        });
  }

  @Test
  void locationsTakeTheLowestIndexOfEqualValues() {
    runJobs(
        SEEDS,
        size,
        me -> {
          int[] values = me.shared.ints(size, -1, 2).toArray();
          int max = Arrays.stream(values).max().orElseThrow();
          int min = Arrays.stream(values).min().orElseThrow();
          List<Integer> list = Arrays.stream(values).boxed().toList();
          assertThat(me.world.maxLocation(values[me.rank]))
              .isEqualTo(new Located(max, list.indexOf(max)));
          assertThat(me.world.minLocation(values[me.rank], -me.rank))
              .isEqualTo(new Located(min, -list.lastIndexOf(min)));
          assertThat(me.world.minLocation(me.rank == size / 2 ? Double.NaN : 0))
              .isEqualTo(new Located(Double.NaN, size / 2));

          // Neighbouring longs of this size are one double.
          long[] longs = {(1L << 60) + values[me.rank], me.rank, -values[me.rank], me.rank};
          me.world.allReduce(longs, Op.MAX_LOCATION);
          assertThat(longs)
              .containsExactly((1L << 60) + max, list.indexOf(max), -min, list.indexOf(min));
          short[] shorts = {(short) values[me.rank], (short) me.rank};
          me.world.allReduce(shorts, Op.MIN_LOCATION);
          assertThat(shorts).containsExactly(min, list.indexOf(min));
        });
  }

  @Test
  void scalars() {
    runJobs(
        1,
        size,
        me -> {
          int root = size - 1;
          assertThat(me.world.broadcast(me.rank, root)).isEqualTo(root);
          assertThat(me.world.broadcast(Long.MAX_VALUE - me.rank, root))
              .isEqualTo(Long.MAX_VALUE - root);
          assertThat(me.world.broadcast(me.rank + 0.5, root)).isEqualTo(root + 0.5);
          assertThat(me.world.reduce(1, Op.SUM, root)).isEqualTo(me.rank == root ? size : 1);
          assertThat(me.world.reduce(0.5, Op.SUM, root))
              .isEqualTo(me.rank == root ? size / 2.0 : 0.5);
        });
  }

  @Test
  void exchangeFollowsAGraphWithRepeatedEdgesAndLoops() {
    forEachCount(
        (me, count) -> {
          int[] from = me.shared.ints(2L * size, 0, size).toArray();
          int[] to = me.shared.ints(2L * size, 0, size).toArray();
          int[] sent = IntStream.range(0, from.length).filter(e -> from[e] == me.rank).toArray();
          int[] received = IntStream.range(0, to.length).filter(e -> to[e] == me.rank).toArray();
          IntFunction<int[]> ofEdge = edge -> message(edge, blockCount(count) + edge);
          Object[] incoming =
              Arrays.stream(received).mapToObj(e -> new int[blockCount(count) + e]).toArray();
          me.world.exchange(
              Arrays.stream(sent).map(e -> to[e]).toArray(),
              Arrays.stream(sent).mapToObj(ofEdge).toArray(),
              Arrays.stream(received).map(e -> from[e]).toArray(),
              incoming);
          assertThat(incoming).isEqualTo(Arrays.stream(received).mapToObj(ofEdge).toArray());
        });
  }

  @Test
  void splitAndCensus() {
    runJobs(
        SEEDS,
        size,
        me -> {
          int[] colors = me.shared.ints(size, 0, 3).toArray();
          Communicator part = me.world.split(colors[me.rank], -me.rank);
          int[] members = new int[part.size()];
          part.allGather(new int[] {me.rank}, members);
          assertThat(members)
              .isEqualTo(
                  IntStream.iterate(size - 1, r -> r >= 0, r -> r - 1)
                      .filter(r -> colors[r] == colors[me.rank])
                      .toArray());

          Communicator host = me.world.splitByHost();
          assertThat(host.size()).isEqualTo(size);
          long[] ids = new long[4 * size];
          me.world.allGather(
              new long[] {me.world.id(), me.world.session.self.id(), part.id(), host.id()}, ids);
          assertThat(me.world.census().entries().stream().mapToLong(Census.Entry::id).toArray())
              .isEqualTo(Arrays.stream(ids).distinct().sorted().toArray());
        });
  }

  /** Runs the check in each job once for each range of counts. All ranks get one even count. */
  private void forEachCount(ObjIntConsumer<SimulatedRank> check) {
    runJobs(
        SEEDS,
        size,
        me -> {
          for (int[] range : COUNTS) {
            me.jitter();
            check.accept(me, me.shared.nextInt(range[0], range[1]) / 2 * 2);
          }
        });
  }

  /** A short count is that of each block, and a long one is that of all blocks together. */
  private int blockCount(int count) {
    return count <= 2048 ? count : count / size;
  }

  private int[] equalCounts(int count) {
    return IntStream.range(0, size).map(_ -> count).toArray();
  }

  private int[] randomCounts(SimulatedRank me, int mean) {
    return me.shared.ints(size, 0, 2 * mean + 1).toArray();
  }

  private int[] joined(IntFunction<int[]> blockOfRank) {
    return IntStream.range(0, size).flatMap(r -> Arrays.stream(blockOfRank.apply(r))).toArray();
  }

  static int[] blockOf(int[] all, int[] counts, int rank) {
    int start = Arrays.stream(counts, 0, rank).sum();
    return Arrays.copyOfRange(all, start, start + counts[rank]);
  }

  /** Odd numbers, so that no product of them becomes 0. */
  static int[] operand(int rank, int count) {
    SplittableRandom random = new SplittableRandom(rank);
    int[] operand = new int[count];
    for (int i = 0; i < count; i++) {
      operand[i] = random.nextInt() | 1;
    }
    return operand;
  }

  /** The reduction of the operands of the first ranks, from left to right. */
  static int[] composed(int ranks, int count) {
    int[] result = operand(0, count);
    for (int rank = 1; rank < ranks; rank++) {
      int[] right = operand(rank, count);
      compose(result, right, count);
      result = right;
    }
    return result;
  }

  static void compose(int[] left, int[] right, int count) {
    for (int i = 0; i < count; i += 2) {
      right[i + 1] += right[i] * left[i + 1];
      right[i] *= left[i];
    }
  }
}
