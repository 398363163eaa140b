package dev.convene.interop.trace;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Request;
import dev.convene.comm.Slice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/** Four JVM ranks make a grid, and run non-blocking collectives on it. */
public final class GridRank {
  private GridRank() {}

  public static void main(String[] arguments) throws Exception {
    try (Communicator world = Communicator.world();
        Arena arena = Arena.ofConfined();
        CartesianGrid grid = world.cartesian(new int[2], new boolean[] {true, true})) {
      CartesianGrid row = grid.sub(new boolean[] {false, true});
      Object[] outgoing = {new int[3], new int[3]};
      Object[] incoming = {new int[3], new int[3]};
      row.neighborExchange(outgoing, incoming);
      row.neighborExchangeAsync(outgoing, incoming).await();

      MemorySegment confined = arena.allocateFrom(JAVA_LONG, world.rank());
      Request confinedSum = world.allReduceAsync(Slice.of(confined, JAVA_LONG), Op.SUM);
      long[] ones = {1};
      Request sum = world.allReduceAsync(ones, Op.SUM);
      // Rank 0 makes no call until rank 2 has the sum, so its background thread must run the second
      // round. That thread must leave the confined memory alone.
      while (world.rank() == 0 && !Files.exists(Path.of("summed"))) {
        Thread.sleep(10);
      }
      sum.await();
      if (world.rank() == 2) {
        Files.createFile(Path.of("summed"));
      }
      confinedSum.await();
      long total = ones[0] + confined.get(JAVA_LONG, 0);
      System.out.println(
          "rank %d of %d on %s: sum %d".formatted(world.rank(), world.size(), world.host(), total));
    }
  }
}
