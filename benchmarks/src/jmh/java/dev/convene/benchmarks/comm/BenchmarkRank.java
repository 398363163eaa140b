package dev.convene.benchmarks.comm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The first message, ping-pongs and all-reduces. It uses only calls that every release has, so that
 * an earlier build can run it.
 */
public final class BenchmarkRank extends Turns {
  private final Communicator world;
  private final Instant arrived;
  private final Map<Integer, byte[]> messages = new HashMap<>();
  private final Map<Integer, double[]> vectors = new HashMap<>();
  private final double[] shared = new double[1];

  private BenchmarkRank(Communicator world, Instant arrived) {
    super(world.rank(), world.size());
    this.world = world;
    this.arrived = arrived;
  }

  public static void main(String[] arguments) throws IOException {
    try (Communicator world = Communicator.world()) {
      byte[] other = new byte[256];
      int length = 0;
      if (world.rank() == 1) {
        world.send(world.host().getBytes(UTF_8), 0, 0);
      } else {
        length = (int) world.receive(other, 1, 0).count();
      }
      Instant arrived = Instant.now();
      int hosts = new String(other, 0, length, UTF_8).equals(world.host()) ? 1 : 2;
      new BenchmarkRank(world, arrived).take(arguments[0], hosts);
    }
  }

  @Override
  double run(String work, int size) {
    if (work.equals("first")) {
      double launched = Double.parseDouble(System.getenv("LAUNCHED"));
      return (arrived.getEpochSecond() - launched) * 1e6 + arrived.getNano() / 1e3;
    } else if (work.equals("cold")) {
      byte[] data = new byte[8];
      double each = batch(() -> pingPong(data), size) * 1e6 / size / 2;
      checkPingPong(data);
      return each;
    } else if (work.equals("pingpong")) {
      byte[] data = messages.computeIfAbsent(size, byte[]::new);
      checkPingPong(data);
      return micros(() -> pingPong(data)) / 2;
    }
    require(work.equals("allreduce"), "the workload's name");
    double[] data = vectors.computeIfAbsent(size, double[]::new);
    checkAllReduce(data);
    return micros(() -> world.allReduce(data, Op.SUM));
  }

  @Override
  double broadcast(double value) {
    shared[0] = value;
    world.broadcast(shared, 0);
    return shared[0];
  }

  private void pingPong(byte[] data) {
    if (rank == 0) {
      world.send(data, 1, 0);
      world.receive(data, 1, 0);
    } else {
      world.receive(data, 0, 0);
      world.send(data, 0, 0);
    }
  }

  private void checkPingPong(byte[] data) {
    for (int i = 0; i < data.length; i++) {
      data[i] = rank == 0 ? pattern(i) : 0;
    }
    pingPong(data);
    for (int i = 0; i < data.length; i++) {
      require(data[i] == pattern(i), "the ping-pong");
    }
  }

  /** It leaves zeros, which any number of further sums cannot make overflow. */
  private void checkAllReduce(double[] data) {
    Arrays.setAll(data, i -> i + rank + 1);
    world.allReduce(data, Op.SUM);
    for (int i = 0; i < data.length; i++) {
      require(data[i] == 2 * i + 3, "the all-reduce");
    }
    Arrays.fill(data, 0);
  }
}
