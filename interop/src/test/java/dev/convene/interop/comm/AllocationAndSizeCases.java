package dev.convene.interop.comm;

import static dev.convene.interop.comm.RankAssertions.same;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.sun.management.ThreadMXBean;
import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Slice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

/** Two ranks check that calls allocate nothing, and that a message may pass 2 GB. */
public final class AllocationAndSizeCases {
  private AllocationAndSizeCases() {}

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      callsAllocateNothing(world);
      messageOverTwoGigabytes(world);
      RankAssertions.passed(world);
    }
  }

  private static void messageOverTwoGigabytes(Communicator world) {
    long bytes = (1L << 31) + (1 << 20);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment data = arena.allocate(bytes, 8);
      for (long at = 0; at < bytes && world.rank() == 0; at += 4096) {
        data.set(JAVA_LONG, at, at);
      }
      if (world.rank() == 0) {
        world.send(data, 1, 0);
        return;
      }
      same(world.receive(data, 0, 0).count(), bytes, "count");
      for (long at = 0; at < bytes; at += 4096) {
        same(data.get(JAVA_LONG, at), at, "content");
      }
    }
  }

  /**
   * The first rounds fill pools and link classes, so it repeats until a round allocates nothing.
   */
  private static void callsAllocateNothing(Communicator world) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Object[] messages = {
      new byte[8],
      Slice.of(new double[20_000], 1, 19_000),
      Slice.strided(new double[300], 1, 100, 1, 3),
      Slice.indexed(new int[300], new int[] {200, 5}, new int[] {50, 2}),
      Arena.global().allocate(100),
      ByteBuffer.allocateDirect(100)
    };
    double[][] vectors = {new double[1], new double[5000]};
    int[] own = new int[1];
    int[] all = new int[2];
    int[] more = new int[2];
    int[] counts = {1, 1};
    int[] reversed = {1, 0};
    CartesianGrid ring = world.cartesian(new int[1], new boolean[] {true});
    Object[] edges = {own, own};
    Object[] halos = {Slice.of(all, 0, 1), Slice.of(all, 1, 1)};
    int[] both = new int[8];
    Slice evens = Slice.strided(both, 0, 4, 1, 2);
    Slice odds = Slice.indexed(both, new int[] {7, 5, 3, 1}, new int[] {1, 1, 1, 1});
    int other = 1 - world.rank();
    long allocated = -1;
    for (int round = 0; round < 200 && allocated != 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 20; i++) {
        for (Object message : messages) {
          if (other == 1) {
            world.send(message, other, 0);
            world.sendSynchronous(message, other, 0);
          } else {
            world.receive(message, Communicator.ANY_SOURCE, Communicator.ANY_TAG);
            world.probe(other, 0);
            world.receive(message, other, 0);
          }
        }
        for (double[] vector : vectors) {
          world.allReduce(vector, Op.SUM);
          world.reduce(vector, Op.MAX, 1);
          world.broadcast(vector, 0);
          world.scan(vector, Op.SUM);
        }
        world.sendReceive(all, other, 0, more, other, 0);
        world.sendReceive(evens, other, 0, odds, other, 0);
        world.gather(own, all, 0);
        world.scatter(all, own, 0);
        world.allGather(own, all);
        world.allToAll(all, more);
        world.allGather(own, all, counts, reversed);
        ring.neighborExchange(edges, halos);
        world.broadcast(i, 0);
        world.barrier();
      }
      allocated = world.allReduce(threads.getCurrentThreadAllocatedBytes() - before, Op.MAX);
    }
    same(allocated, 0L, "bytes allocated in a round");
  }
}
