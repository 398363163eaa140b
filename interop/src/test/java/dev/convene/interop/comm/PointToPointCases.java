package dev.convene.interop.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.PointToPoint.ANY_TAG;
import static dev.convene.comm.PointToPoint.NO_RANK;
import static dev.convene.interop.comm.RankAssertions.check;
import static dev.convene.interop.comm.RankAssertions.failing;
import static dev.convene.interop.comm.RankAssertions.same;
import static dev.convene.interop.comm.RankAssertions.throwing;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Types;
import dev.convene.comm.CommException.Reason;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Request;
import dev.convene.comm.Slice;
import dev.convene.comm.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A program of three ranks that checks point-to-point messages. An argument says how many of the
 * parts to run.
 */
public final class PointToPointCases {
  private final Communicator world;
  private final int rank;
  private final int next;
  private final int previous;

  private PointToPointCases(Communicator world) {
    this.world = world;
    rank = world.rank();
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
  }

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      PointToPointCases test = new PointToPointCases(world);
      List<Runnable> parts =
          List.of(
              () -> test.kindsOfMemory(5),
              () -> test.kindsOfMemory(100_000),
              test::order,
              test::wildcards,
              test::wrongLengthOrType,
              test::fastPath,
              test::flowControl,
              test::requests,
              test::waitUsesLittleCpu,
              test::badArguments,
              test::overlaps,
              test::stress,
              test::threads);
      int count = arguments.length == 0 ? parts.size() : Integer.parseInt(arguments[0]);
      for (Runnable part : parts.subList(0, count)) {
        part.run();
        world.barrier();
      }
      RankAssertions.passed(world);
    }
  }

  private void kindsOfMemory(int count) {
    int[] ours = numbers(rank, count);
    int[] theirs = numbers(previous, count);

    int[] padded = new int[count + 4];
    same(pass(Slice.of(ours, 1, count - 1), Slice.of(padded, 2, count)), count - 1L, "count");
    same(Arrays.copyOfRange(padded, 2, count + 1), Arrays.copyOfRange(theirs, 1, count), "range");
    check(padded[1] == 0 && padded[count + 1] == 0, "nothing beside a range is touched");

    try (Arena arena = Arena.ofConfined()) {
      MemorySegment segment = arena.allocate(JAVA_INT, count);
      same(pass(ours, segment), 4L * count, "a segment counts bytes");
      same(segment.toArray(JAVA_INT), theirs, "segment");
    }
    ByteBuffer direct = ByteBuffer.allocateDirect(4 * count + 3).order(ByteOrder.nativeOrder());
    pass(IntBuffer.wrap(ours).asReadOnlyBuffer(), direct.position(3));
    same(direct.getInt(direct.limit() - 4), theirs[count - 1], "direct buffer");
    ByteBuffer heap = ByteBuffer.allocate(4 * count + 9).position(4).slice().position(5);
    pass(direct, heap);
    same(heap.order(ByteOrder.nativeOrder()).getInt(), numbers(next, 1)[0], "heap buffer");

    Buffer typed = new Buffer(Format.DESCRIBED);
    pass(new Buffer(Format.DESCRIBED).pack(Types.STRING, "x").packArray(Types.INT32, ours), typed);
    same(typed.unpack(Types.STRING), "x", "typed buffer");
    same(typed.unpackArray(Types.INT32), theirs, "typed buffer");

    double[] doubles = new double[3];
    byte[] bytes = new byte[19];
    long[] longs = new long[4];
    pass(Slice.of(new double[] {9, 1.5, -2}, 1, 2), Slice.of(bytes, 3, 16));
    pass(Slice.of(bytes, 3, 16), Slice.of(doubles, 1, 2));
    pass(Slice.of(bytes, 11, 8), Slice.of(longs, 2, 2));
    same(doubles, new double[] {0, 1.5, -2}, "a few words");
    same(longs, new long[] {0, 0, Double.doubleToLongBits(-2), 0}, "one word");

    int[] back = new int[count];
    Communicator.self().sendReceive(ours, 0, 0, back, 0, 0);
    same(back, ours, "to itself");
  }

  /** Eager and rendezvous messages keep their order, and do not match on another communicator. */
  private void order() {
    try (Communicator other = world.duplicate()) {
      Request otherSend = other.sendAsync(new int[3], next, 1);
      Request[] sends =
          IntStream.range(0, 6)
              .mapToObj(i -> world.sendAsync(new int[i % 2 * 50_000 + i], next, i / 2))
              .toArray(Request[]::new);
      int[] room = new int[60_000];
      same(world.receive(room, previous, 2).count(), 4L, "the first with its tag");
      same(world.probe(previous, 1), new Status(previous, 1, 2), "probe");
      for (int i : new int[] {0, 1, 2, 3, 5}) {
        Status wanted = new Status(previous, i / 2, i % 2 * 50_000L + i);
        same(world.receive(room, ANY_SOURCE, ANY_TAG), wanted, "order");
      }
      same(other.receive(room, ANY_SOURCE, ANY_TAG).count(), 3L, "the other communicator");
      Request.awaitAll(sends);
      otherSend.await();
    }
  }

  /**
   * Receives are served in the order in which they were posted, whether they name a source or not.
   */
  private void wildcards() {
    int[][] got = new int[3][1];
    Request[] receives = {
      world.receiveAsync(got[0], ANY_SOURCE, 7),
      world.receiveAsync(got[1], previous, ANY_TAG),
      world.receiveAsync(got[2], ANY_SOURCE, ANY_TAG)
    };
    world.barrier();
    IntStream.range(0, 3).forEach(i -> world.send(new int[] {i + 1}, next, 7));
    same(Request.awaitAll(receives).getLast(), new Status(previous, 7, 1), "status");
    same(got, new int[][] {{1}, {2}, {3}}, "posting order");
    same(world.tryProbe(ANY_SOURCE, ANY_TAG), Optional.empty(), "nothing is left");
    same(world.sendReceive(got[0], NO_RANK, 0, got[1], NO_RANK, 0).count(), 0L, "no rank");
  }

  private void wrongLengthOrType() {
    for (int count : new int[] {2, 100_000}) {
      int[] small = new int[count - 1];
      String text = "rank %d sent %d ints with tag 0, but rank %d".formatted(previous, count, rank);
      failing(Reason.TOO_LONG, text, () -> pass(numbers(1, count), small));
      same(small, new int[count - 1], "nothing is stored");
      failing(Reason.MISMATCH, "floats", () -> pass(new int[count], new float[count]));
    }
    failing(Reason.MISMATCH, "3 bytes", () -> pass(new byte[3], new int[1]));
    same(pass(new int[1], new int[1]), 1L, "the next message is whole");
    same(pass(new int[0], new double[1]), 0L, "an empty message has no type");
  }

  /**
   * A message to the rank itself is still in the ring when the receive begins, so the receive tries
   * the fast path.
   */
  private void fastPath() {
    Communicator self = Communicator.self();
    int[] room = new int[2];
    for (int i = 0; i < 3000; i++) {
      self.send(new int[] {i}, 0, 1);
      same(self.receive(room, 0, 1), new Status(0, 1, 1), "status");
      same(room, new int[] {i, 0}, "more than one window of credit");
    }
    self.send(new int[3], 0, 1);
    failing(Reason.TOO_LONG, "3 ints", () -> self.receive(room, 0, 1));
    self.send(new float[1], 0, 1);
    failing(Reason.MISMATCH, "1 float", () -> self.receive(room, 0, 1));

    world.send(new int[1], rank, 1);
    self.send(new int[2], 0, 1);
    same(self.receive(room, 0, 1).count(), 2L, "not another communicator's");
    world.send(new int[2], rank, 1);
    same(world.receive(room, rank, 1).count(), 1L, "not past an older message");
    world.receive(room, rank, 1);
    self.send(new int[1], 0, 2);
    self.send(new int[2], 0, 1);
    same(self.receive(room, 0, 1).count(), 2L, "not another tag's");
    self.receive(room, 0, 2);
    for (int source : new int[] {0, ANY_SOURCE}) {
      Request older = self.receiveAsync(new int[1], source, 1);
      self.send(new int[1], 0, 1);
      self.send(new int[2], 0, 1);
      same(self.receive(room, 0, 1).count(), 2L, "not past an older receive");
      older.await();
    }
  }

  /** A fast sender runs out of credit, even though the receiver keeps polling. */
  private void flowControl() {
    Request[] flood = new Request[2000];
    if (rank == 0) {
      Arrays.setAll(flood, i -> world.sendAsync(numbers(i, 1000), 1, 0));
    }
    world.barrier();
    if (rank == 0) {
      long done = Arrays.stream(flood).filter(Request::isDone).count();
      check(done > 0 && done * 4000 <= 256 << 10, done + " sends ended with no receive");
    }
    world.barrier();
    if (rank == 0) {
      Request.awaitAll(flood);
    }
    for (int i = 0; i < flood.length && rank == 1; i++) {
      int[] got = new int[1000];
      world.receive(got, 0, 0);
      same(got, numbers(i, 1000), "after the flood");
    }
  }

  private void requests() {
    int[] room = new int[1];
    Request never = world.receiveAsync(room, previous, 1);
    Request soon = world.receiveAsync(room, previous, 2);
    world.send(new int[1], next, 2);
    same(Request.awaitAny(soon, never), 0, "awaitAny");
    same(never.await(Duration.ofMillis(5)), Optional.empty(), "a time limit");
    check(never.cancel() && !soon.cancel(), "only what has not met can be cancelled");
    failing(Reason.CANCELLED, "cancelled", never::await);
    same(Request.awaitAny(List.of(soon, never)), 1, "awaitAny gives each request once");
    same(Request.awaitAny(soon, never), -1, "awaitAny has no more to give");
    Thread.currentThread().interrupt();
    failing(Reason.CANCELLED, "interrupted", () -> world.receive(room, previous, 1));
    check(Thread.interrupted(), "the interrupt stays pending");
    world.barrier();
    world.send(new int[] {5}, next, 1);
    world.receive(room, previous, 1);
    same(room[0], 5, "a withdrawn receive takes nothing");

    try (Arena arena = Arena.ofConfined()) {
      Thread.currentThread().interrupt();
      failing(Reason.CANCELLED, "interrupted", () -> world.send(arena.allocate(1 << 20), next, 3));
      check(Thread.interrupted(), "the interrupt stays pending");
    }
    world.barrier();
    String text = "rank " + previous + " was interrupted";
    failing(Reason.CANCELLED, text, () -> world.receive(new byte[1 << 20], previous, 3));
  }

  /** A long wait leaves the core to others. A busy machine can only make this easier to pass. */
  private void waitUsesLittleCpu() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    Duration wait = Duration.ofMillis(400);
    Request never = world.receiveAsync(new int[1], previous, 1);
    long before = threads.getCurrentThreadCpuTime();
    same(never.await(wait), Optional.empty(), "nothing comes");
    long used = threads.getCurrentThreadCpuTime() - before;
    check(used < wait.toNanos() / 2, "a wait of " + wait + " took " + used + " ns of CPU");
    never.cancel();
  }

  private void badArguments() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    int[] one = new int[1];
    throwing(bad, "from 0 to 2, not 3", () -> world.send(one, 3, 0));
    throwing(bad, "tag must not be negative", () -> world.send(one, 0, -1));
    throwing(bad, "not java.lang.String[]", () -> world.send(new String[1], 0, 0));
    throwing(bad, "read-only", () -> pass(one, MemorySegment.ofArray(one).asReadOnly()));
    throwing(bad, "nativeOrder", () -> world.send(ByteBuffer.allocate(8).asIntBuffer(), 0, 0));
    throwing(bad, "BIT_OR cannot combine doubles", () -> world.allReduce(1.0, Op.BIT_OR));
    throwing(bad, "needs a type", () -> world.allReduce(MemorySegment.ofArray(one), Op.SUM));
    throwing(bad, "3 ints in all, but the data has 2", () -> world.allGather(one, new int[2]));
    throwing(bad, "remote leader must be a rank", () -> world.connect(1, world, 7, 0));
    throwing(bad, "rank 2 is of this", () -> world.connect(1, world, 2, 0));
    throwing(bad, "no program to spawn", world::spawn);
    throwing(bad, "that of an array, not int", () -> Op.of(int.class, 1, (_, _, _) -> {}));
    Communicator closed = world.duplicate();
    closed.close();
    throwing(IllegalStateException.class, "is closed", closed::barrier);
  }

  private void overlaps() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    int[] six = new int[6];
    MemorySegment memory = Arena.global().allocate(6);
    throwing(bad, "overlap", () -> pass(Slice.of(six, 0, 3), Slice.of(six, 2, 3)));
    throwing(bad, "overlap", () -> pass(memory.asSlice(2, 3), memory.asSlice(0, 3).asByteBuffer()));
    throwing(bad, "overlap", () -> world.allToAll(Slice.of(six, 1, 3), Slice.of(six, 0, 3)));
    throwing(bad, "overlap", () -> world.reduceScatter(six, Slice.of(six, 4, 2), Op.SUM));
    same(pass(Slice.of(six, 0, 3), Slice.of(six, 3, 3)), 3L, "neighbouring ranges");
    same(pass(memory.asSlice(3), memory.asSlice(0, 3)), 3L, "neighbouring segments");

    // The root's block lies where rank 1's block goes. It is long, so that it is not eager.
    int count = 20_000;
    int[] all = new int[3 * count];
    Slice block = Slice.of(all, count, count);
    System.arraycopy(numbers(rank, count), 0, all, count, count);
    world.gather(block, all, 0);
    world.scatter(all, block, 0);
    same(Arrays.copyOfRange(all, count, 2 * count), numbers(rank, count), "a block within all");
  }

  /** Two senders race at one receiver, with sizes on both sides of every limit. */
  private void stress() {
    int messages = 4000;
    SplittableRandom[] sizes = {null, new SplittableRandom(1), new SplittableRandom(2)};
    int[] seen = new int[3];
    int[] room = new int[1 << 16];
    for (int i = 0; i < (rank == 0 ? 2 * messages : messages); i++) {
      if (rank != 0) {
        world.send(numbers(i, randomSize(sizes[rank])), 0, i);
        continue;
      }
      Status status = world.receive(room, ANY_SOURCE, ANY_TAG);
      int count = randomSize(sizes[status.source()]);
      same(status, new Status(status.source(), seen[status.source()]++, count), "envelope");
      same(Arrays.copyOf(room, count), numbers(status.tag(), count), "content");
    }
  }

  /** Each thread has its own confined memory, tag and communicator. */
  private void threads() {
    List<Thread> threads = new ArrayList<>();
    for (int tag = 0; tag < 3; tag++) {
      int own = tag;
      Communicator comm = world.duplicate();
      threads.add(
          (tag == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> work(comm, own)));
    }
    for (Thread thread : threads) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  private void work(Communicator comm, int tag) {
    try (Arena arena = Arena.ofConfined()) {
      for (int i = 0; i < 60; i++) {
        long bytes = i % 10 == 0 ? 300_000 : 8;
        MemorySegment in = arena.allocate(bytes);
        world.sendReceive(
            arena.allocate(bytes).fill((byte) (i + tag)), next, tag, in, previous, tag);
        same(in.get(JAVA_BYTE, bytes - 1), (byte) (i + tag), "a thread's message");
        same(comm.allReduce(i + tag, Op.SUM), 3L * (i + tag), "a thread's collective");
      }
    }
  }

  private long pass(Object out, Object in) {
    return world.sendReceive(out, next, 0, in, previous, 0).count();
  }

  private static int randomSize(SplittableRandom random) {
    return random.nextInt(1 << random.nextInt(17));
  }

  private static int[] numbers(int seed, int count) {
    int[] numbers = new int[count];
    for (int i = 0; i < count; i++) {
      numbers[i] = seed * 1_000_003 + i + 1;
    }
    return numbers;
  }
}
