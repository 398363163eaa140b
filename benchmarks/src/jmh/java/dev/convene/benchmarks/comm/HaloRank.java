package dev.convene.benchmarks.comm;

import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import dev.convene.comm.Slice;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The halo exchange. Two squares of doubles lie side by side in a ring, so each rank sends two
 * columns and receives two.
 */
public final class HaloRank extends Turns {
  private final CartesianGrid ring;
  private final Map<Integer, double[]> fields = new HashMap<>();

  private HaloRank(Communicator world) {
    super(world.rank(), world.size());
    ring = world.cartesian(new int[1], new boolean[] {true});
  }

  public static void main(String[] arguments) throws IOException {
    try (Communicator world = Communicator.world()) {
      new HaloRank(world).take(arguments[0], world.splitByHost().size() == 2 ? 1 : 2);
    }
  }

  @Override
  double run(String work, int size) {
    require(work.equals("halo"), "the workload's name");
    int width = size + 2;
    double[] field = fields.computeIfAbsent(width * width, double[]::new);
    Slice[] edges = {column(field, size, 1), column(field, size, size)};
    Slice[] halos = {column(field, size, 0), column(field, size, size + 1)};
    Arrays.setAll(field, i -> 2 * i + rank);
    ring.neighborExchange(edges, halos);
    for (int i = width; i <= size * width; i += width) {
      require(field[i] == 2 * (i + size) + 1 - rank, "the left halo");
      require(field[i + size + 1] == 2 * (i + 1) + 1 - rank, "the right halo");
    }
    return micros(() -> ring.neighborExchange(edges, halos));
  }

  @Override
  double broadcast(double value) {
    return ring.communicator().broadcast(value, 0);
  }

  private static Slice column(double[] field, int size, int column) {
    return Slice.strided(field, size + 2 + column, size, 1, size + 2);
  }
}
