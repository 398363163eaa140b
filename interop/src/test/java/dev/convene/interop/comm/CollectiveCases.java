package dev.convene.interop.comm;

import static dev.convene.interop.comm.RankAssertions.check;
import static dev.convene.interop.comm.RankAssertions.same;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Types;
import dev.convene.comm.Census;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Slice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntFunction;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;

/**
 * Compares every collective with a sequential model, on the first 1, 2, ... ranks of the world.
 * Every rank can work out every other's data from the seed.
 */
public final class CollectiveCases {
  /** The bounds of the ranges of sizes, in longs. Each algorithm is chosen in some range. */
  private static final int[] SIZES = {0, 1, 2, 32, 1000, 12_000, 33_000, 50_000};

  private static final int PAST_ONE_PIECE = 150_000;

  /**
   * Composes maps x -> ax + b. It is not commutative, so a wrong order of operands changes the
   * result.
   */
  private static final Op COMPOSE = Op.of(long[].class, 3, CollectiveCases::compose);

  private final Communicator comm;
  private final int rank;
  private final int size;
  private final SplittableRandom shared;
  private long round;

  private CollectiveCases(Communicator comm, long seed) {
    this.comm = comm;
    rank = comm.rank();
    size = comm.size();
    shared = new SplittableRandom(seed + size);
  }

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      for (int size = world.rank() + 1; size <= world.size(); size++) {
        try (Communicator first = world.create(IntStream.range(0, size).toArray())) {
          new CollectiveCases(first, Long.parseLong(arguments[0])).run();
        }
      }
      RankAssertions.passed(world);
    }
  }

  private void run() {
    for (int i = 1; i < SIZES.length; i++) {
      int count = shared.nextInt(SIZES[i - 1], SIZES[i]);
      round = shared.nextLong();
      broadcast(count, shared.nextInt(size));
      reductions(count - count % 3, shared.nextInt(size));
      int block = count > 1000 ? count / size * 2 : count;
      blocks(IntStream.range(0, size).map(_ -> block).toArray(), true, shared.nextInt(size));
      blocks(counts(block), false, shared.nextInt(size));
      allToAll(block);
      barrier();
    }
    census();
    reductions(PAST_ONE_PIECE, shared.nextInt(size));
    operations();
    sums();
    bitwiseReproducibility();
  }

  /** No rank may leave before the last has entered. All test hosts share one clock. */
  private void barrier() {
    long entered = System.nanoTime();
    comm.barrier();
    long left = System.nanoTime();
    check(comm.allReduce(entered, Op.MAX) <= left, what("barrier", 0));
  }

  /** Expects the world, each rank's self, and this communicator, in the order of their ids. */
  private void census() {
    long[] ids = new long[3 * size];
    comm.allGather(
        new long[] {Communicator.world().id(), Communicator.self().id(), comm.id()}, ids);
    same(
        comm.census().entries().stream().mapToLong(Census.Entry::id).toArray(),
        Arrays.stream(ids).distinct().sorted().toArray(),
        what("census", 0));
  }

  private void broadcast(int count, int root) {
    long[] data = data(rank, count);
    comm.broadcast(data, root);
    same(data, data(root, count), what("broadcast", count));

    Buffer typed = new Buffer(Format.DESCRIBED);
    if (rank == root) {
      typed.packArray(Types.INT64, data);
    }
    comm.broadcast(typed, root);
    same(typed.unpackArray(Types.INT64), data, what("typed broadcast", count));
  }

  private void reductions(int count, int root) {
    long[][] prefixes = new long[size][];
    for (int r = 0; r < size; r++) {
      prefixes[r] = data(r, count);
      if (r > 0) {
        compose(prefixes[r - 1], prefixes[r], count);
      }
    }
    long[] own = data(rank, count);
    long[] total = prefixes[size - 1];

    long[] data = own.clone();
    comm.reduce(data, COMPOSE, root);
    same(data, rank == root ? total : own, what("reduce", count));
    data = own.clone();
    comm.allReduce(data, COMPOSE);
    same(data, total, what("allReduce", count));
    data = own.clone();
    comm.scan(data, COMPOSE);
    same(data, prefixes[rank], what("scan", count));
    data = own.clone();
    comm.exclusiveScan(data, COMPOSE);
    same(data, rank == 0 ? own : prefixes[rank - 1], what("exclusiveScan", count));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment segment = arena.allocateFrom(JAVA_LONG, own);
      comm.allReduce(Slice.of(segment, JAVA_LONG), COMPOSE);
      same(segment.toArray(JAVA_LONG), total, what("allReduce of a segment", count));
    }

    int each = count / 3 / size * 3;
    long[] block = new long[each];
    comm.reduceScatter(Slice.of(own, 0, each * size), block, COMPOSE);
    same(
        block, Arrays.copyOfRange(total, rank * each, (rank + 1) * each), what("scattered", count));
    int[] counts = counts(each);
    counts[root] += count - Arrays.stream(counts).sum();
    block = new long[counts[rank]];
    comm.reduceScatter(own, counts, block, COMPOSE);
    int start = Arrays.stream(counts, 0, rank).sum();
    same(block, Arrays.copyOfRange(total, start, start + block.length), what("scatteredV", count));
  }

  private void blocks(int[] counts, boolean equal, int root) {
    long[] own = data(rank, counts[rank]);
    long[] whole = join(r -> data(r, counts[r]));
    long[] gathered = rank == root ? new long[whole.length] : null;
    long[] everywhere = new long[whole.length];
    long[] dealt = new long[own.length];
    if (equal) {
      comm.gather(own, gathered, root);
      comm.allGather(own, everywhere);
      comm.scatter(gathered, dealt, root);
    } else {
      comm.gather(own, gathered, rank == root ? counts : null, root);
      comm.allGather(own, everywhere, counts);
      comm.scatter(gathered, rank == root ? counts : null, dealt, root);
    }
    same(gathered, rank == root ? whole : null, what("gather", whole.length));
    same(everywhere, whole, what("allGather", whole.length));
    same(dealt, own, what("scatter", whole.length));
  }

  private void allToAll(int count) {
    long[] in = new long[size * count];
    comm.allToAll(join(r -> data(rank * size + r, count)), in);
    same(in, join(r -> data(r * size + rank, count)), what("allToAll", count));

    int[][] counts = IntStream.range(0, size).mapToObj(_ -> counts(count)).toArray(int[][]::new);
    int[] inCounts = IntStream.range(0, size).map(r -> counts[r][rank]).toArray();
    in = new long[Arrays.stream(inCounts).sum()];
    comm.allToAll(join(r -> data(rank * size + r, counts[rank][r])), counts[rank], in, inCounts);
    same(in, join(r -> data(r * size + rank, inCounts[r])), what("allToAllV", count));
  }

  /** Every built-in operation on every type, with numbers so small that all results are exact. */
  private void operations() {
    List<Map.Entry<Op, LongBinaryOperator>> models =
        List.of(
            Map.entry(Op.SUM, Long::sum),
            Map.entry(Op.PRODUCT, (a, b) -> a * b),
            Map.entry(Op.MIN, Math::min),
            Map.entry(Op.MAX, Math::max),
            Map.entry(Op.LOGICAL_AND, (a, b) -> a != 0 && b != 0 ? 1 : 0),
            Map.entry(Op.LOGICAL_OR, (a, b) -> a != 0 || b != 0 ? 1 : 0),
            Map.entry(Op.LOGICAL_XOR, (a, b) -> (a != 0) ^ (b != 0) ? 1 : 0),
            Map.entry(Op.BIT_AND, (a, b) -> a & b),
            Map.entry(Op.BIT_OR, (a, b) -> a | b),
            Map.entry(Op.BIT_XOR, (a, b) -> a ^ b));
    List<Class<?>> types =
        List.of(
            double.class,
            float.class,
            long.class,
            int.class,
            short.class,
            char.class,
            byte.class,
            boolean.class);
    for (int m = 0; m < models.size(); m++) {
      for (Class<?> type : m < 4 ? types.subList(0, 7) : types.subList(2, 8)) {
        int bound = type == boolean.class ? 2 : 4;
        IntFunction<long[]> of = r -> new SplittableRandom(r).longs(40, 0, bound).toArray();
        long[] total = of.apply(0);
        for (int r = 1; r < size; r++) {
          long[] next = of.apply(r);
          for (int i = 0; i < total.length; i++) {
            total[i] = models.get(m).getValue().applyAsLong(total[i], next[i]);
          }
        }
        Object data = narrow(of.apply(rank), type);
        comm.allReduce(data, models.get(m).getKey());
        same(data, narrow(total, type), what(models.get(m).getKey() + " of " + type, 40));
      }
    }
    same(comm.allReduce(rank + 1, Op.ofLongs((_, b) -> b)), (long) size, "the last rank's long");
  }

  /** Long floating-point sums have their own code path. Whole numbers keep the sums exact. */
  private void sums() {
    int count = 40_000;
    double[] doubles = new double[count];
    float[] floats = new float[count];
    for (int i = 0; i < count; i++) {
      doubles[i] = floats[i] = i + rank;
    }
    comm.allReduce(Slice.of(doubles, 1, count - 1), Op.SUM);
    comm.allReduce(Slice.of(floats, 1, count - 1), Op.SUM);
    boolean right = true;
    for (int i = 0; i < count; i++) {
      int sum = i == 0 ? rank : i * size + size * (size - 1) / 2;
      right &= doubles[i] == sum && floats[i] == sum;
    }
    check(right, what("a sum", count));
  }

  /**
   * Rounding depends on the grouping of the operands, which must be the same for every rank, size
   * and call.
   */
  private void bitwiseReproducibility() {
    DoubleBinaryOperator sum = Double::sum;
    double value = new SplittableRandom(round + rank).nextGaussian() * Math.pow(10, rank % 4);
    double total = comm.allReduce(value, Op.SUM);
    double[] copies = new double[5000];
    Arrays.fill(copies, value);
    double[] reduced = copies.clone();
    comm.allReduce(copies, Op.SUM);
    comm.reduce(reduced, Op.ofDoubles(sum), 0);
    double[] totals = new double[size];
    comm.allGather(new double[] {total}, totals);
    for (double[] each : List.of(copies, totals, rank == 0 ? reduced : copies)) {
      check(Arrays.stream(each).allMatch(one -> one == total), what("bits", each.length));
    }
  }

  private static void compose(long[] left, long[] right, int count) {
    for (int i = 0; i < count; i += 3) {
      right[i + 1] += right[i] * left[i + 1];
      right[i] *= left[i];
      right[i + 2] += left[i + 2];
    }
  }

  private static Object narrow(long[] values, Class<?> type) {
    Object array = Array.newInstance(type, values.length);
    for (int i = 0; i < values.length; i++) {
      switch (array) {
        case boolean[] a -> a[i] = values[i] != 0;
        case byte[] a -> a[i] = (byte) values[i];
        case char[] a -> a[i] = (char) values[i];
        case short[] a -> a[i] = (short) values[i];
        default -> Array.setInt(array, i, (int) values[i]);
      }
    }
    return array;
  }

  private int[] counts(int most) {
    return IntStream.range(0, size)
        .map(_ -> shared.nextInt(4) == 0 ? 0 : shared.nextInt(most + 1))
        .toArray();
  }

  private long[] data(int owner, int count) {
    long state = new SplittableRandom(round + owner).nextLong();
    long[] data = new long[count];
    for (int i = 0; i < count; i++) {
      state = state * 6364136223846793005L + 1;
      data[i] = state | 1;
    }
    return data;
  }

  private long[] join(IntFunction<long[]> blocks) {
    List<long[]> parts = IntStream.range(0, size).mapToObj(blocks).toList();
    LongBuffer whole = LongBuffer.allocate(parts.stream().mapToInt(part -> part.length).sum());
    parts.forEach(whole::put);
    return whole.array();
  }

  private String what(String call, int count) {
    return call + " of " + count + " on rank " + rank + " of " + size;
  }
}
