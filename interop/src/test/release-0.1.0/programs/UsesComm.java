import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Types;
import dev.convene.comm.*;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Three ranks make each call of a communicator, with each kind of data. */
public class UsesComm {
  static int rank;

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world();
        Region _ = Region.named("all")) {
      rank = world.rank();
      say("size", world.size(), Communicator.self().size(), Communicator.parent().isPresent());
      say("constants", PointToPoint.ANY_SOURCE, PointToPoint.ANY_TAG, PointToPoint.NO_RANK);
      messages(world, (rank + 1) % 3, (rank + 2) % 3);
      reductions(world);
      movement(world);
      communicators(world);
    }
  }

  static void messages(PointToPoint world, int next, int before) {
    int[] ints = new int[4];
    if (world.sendReceive(
            new int[] {rank, 9},
            next,
            1,
            Slice.of(ints, 1, 3),
            PointToPoint.ANY_SOURCE,
            PointToPoint.ANY_TAG)
        instanceof Status(int source, int tag, long count)) {
      say("ring", source, tag, count, ints);
    }
    MemorySegment segment = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_DOUBLE, rank + 0.5);
    List<Request> sends =
        List.of(
            world.sendAsync(Slice.of(segment, ValueLayout.JAVA_DOUBLE), next, 2),
            world.sendAsync(ByteBuffer.wrap(new byte[] {1, 2, 3}), next, 3),
            world.sendAsync(new Buffer(Format.DESCRIBED).pack(Types.STRING, "s" + rank), next, 4));
    double[] doubles = new double[1];
    Request receive = world.receiveAsync(doubles, before, 2);
    say("segment", Request.awaitAny(receive), receive.isDone(), doubles);
    say("probe", world.probe(before, 3).tag(), world.tryProbe(before, 99).isPresent());
    say("bytes", world.receive(ByteBuffer.allocateDirect(8), before, 3).count());
    Buffer typed = new Buffer(Format.DESCRIBED);
    world.receive(typed, before, 4);
    say("typed", typed.unpack(Types.STRING), Request.awaitAll(sends).size());

    Request never = world.receiveAsync(ints, before, 98);
    say("cancel", never.await(Duration.ZERO).isPresent(), never.cancel());
    world.send(ints, PointToPoint.NO_RANK, 0);
    say("nobody", world.receive(ints, PointToPoint.NO_RANK, 0));
    Request tooLong = world.sendAsync(new long[2], next, 5);
    try {
      world.receive(new long[1], before, 5);
    } catch (CommException e) {
      say(
          "error",
          switch (e.reason()) {
            case MISMATCH, TOO_LONG, OP_FAILED -> "mistake " + e.reason();
            case CANCELLED, LAUNCHER, PEER_LOST -> "loss";
          });
    }
    tooLong.await();
  }

  static void reductions(Communicator world) {
    // An int must still become a long, and a float a double.
    say("scalars", world.allReduce(rank, Op.SUM), world.allReduce(0.5f * rank, Op.MAX));
    for (Op op :
        List.of(
            Op.MIN,
            Op.PRODUCT,
            Op.BIT_AND,
            Op.BIT_OR,
            Op.BIT_XOR,
            Op.ofLongs((a, b) -> a + b + 1))) {
      say("op", world.allReduce(rank + 3L, op));
    }
    boolean[] flags = {true, rank == 1};
    world.allReduce(flags, Op.LOGICAL_AND);
    int[] sum = {rank + 1};
    world.reduce(sum, Op.of(int[].class, 1, (left, right, count) -> right[0] += left[0]), 1);
    double[] upTo = {rank + 1};
    world.scan(upTo, Op.ofDoubles(Math::max));
    short[] below = {(short) (rank + 1)};
    world.exclusiveScan(below, Op.SUM);
    say("arrays", flags, rank == 1 ? sum[0] : 0, upTo, rank > 0 ? below[0] : 0);
    float[] part = new float[1];
    world.reduceScatter(new float[] {1, 2, 3}, part, Op.SUM);
    long[] uneven = new long[rank];
    world.reduceScatter(new long[] {1, 2, 3}, new int[] {0, 1, 2}, uneven, Op.SUM);
    say("reduceScatter", part, uneven);
  }

  /** A literal null is for the ranks other than the root. */
  static void movement(Communicator world) {
    int[] counts = {1, 1, 1};
    int[] own = {10 * rank};
    int[] all = new int[3];
    Object untyped = own;
    if (rank == 0) {
      world.gather(own, all, 0);
      world.gather(untyped, all, 0);
      world.gather(own, all, counts, 0);
      world.scatter(new int[] {4, 5, 6}, own, 0);
      world.scatter(all, counts, own, 0);
    } else {
      world.gather(own, null, 0);
      world.gather(untyped, null, 0);
      world.gather(own, null, null, 0);
      world.scatter(null, own, 0);
      world.scatter(null, null, own, 0);
    }
    say("rooted", own, all);
    char[] text = rank == 2 ? "hi".toCharArray() : new char[2];
    ObjIntConsumer<Object> broadcast = world::broadcast;
    broadcast.accept(text, 2);
    world.allGather(own, all);
    world.allGather(own, all, counts);
    int[] turned = new int[3];
    world.allToAll(new int[] {rank, rank + 3, rank + 6}, turned);
    say("unrooted", new String(text), all, turned);
    world.allToAll(turned, counts, all, counts);
    say("back", all);
  }

  static void communicators(Communicator world) {
    Attribute<String> kept = Attribute.inherited(text -> text + "'");
    Attribute<String> dropped = Attribute.uninherited();
    world.setAttribute(kept, "a");
    world.setAttribute(dropped, "b");
    try (Communicator copy = world.duplicate();
        Communicator host = world.splitByHost();
        Communicator side = world.split(rank == 0 ? 0 : 1, -rank);
        InterCommunicator bridge = side.connect(0, world, rank == 0 ? 2 : 0, 7);
        Communicator merged = bridge.merge(rank == 0)) {
      copy.setName("copy");
      say("copy", copy.name(), copy.attribute(kept), copy.attribute(dropped), host.size());
      say("sides", side.rank(), bridge.remoteSize(), merged.rank());
      for (Census.Entry entry : world.census().entries()) {
        if (entry instanceof Census.Entry(long id, Census.Kind kind, String name, int size)
            && id == copy.id()) {
          say("census", kind, name, size);
        }
      }
      merged.barrier();
    }
    if (rank > 0) {
      try (Communicator pair = world.create(2, 1)) {
        say("pair", pair.rank(), pair.size());
      }
    }
  }

  static void say(String what, Object... values) {
    IO.println(rank + " " + what + " " + Arrays.deepToString(values));
  }
}
