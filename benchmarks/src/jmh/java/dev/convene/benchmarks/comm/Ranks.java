package dev.convene.benchmarks.comm;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.ThreadMXBean;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.Arrays;

/** Two ranks do each "WORK SIZE" of the arguments, and print "HOSTS WORK SIZE MICROSECONDS". */
public final class Ranks {
  private static final int BATCHES = 21;
  private static final double WARM_UP_SECONDS = 1.5;
  private static final double BATCH_SECONDS = 0.02;

  private final Communicator world;
  private final int hosts;
  private final double[] seconds = new double[1];

  private Ranks(Communicator world, int hosts) {
    this.world = world;
    this.hosts = hosts;
  }

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      byte[] other = new byte[256];
      int length = 0;
      if (world.rank() == 1) {
        world.send(world.host().getBytes(UTF_8), 0, 0);
      } else {
        length = (int) world.receive(other, 1, 0).count();
      }
      Instant arrived = Instant.now();
      Ranks ranks =
          new Ranks(world, new String(other, 0, length, UTF_8).equals(world.host()) ? 1 : 2);
      for (int i = 0; i + 1 < arguments.length; i += 2) {
        ranks.run(arguments[i], Integer.parseInt(arguments[i + 1]), arrived);
      }
    }
  }

  private void run(String work, int size, Instant arrived) {
    if (work.equals("first")) {
      double launched = Double.parseDouble(System.getenv("LAUNCHED"));
      print(work, size, (arrived.getEpochSecond() - launched) * 1e6 + arrived.getNano() / 1e3);
    } else if (work.equals("cold")) {
      byte[] data = new byte[8];
      print(work, size, batch(() -> pingPong(data), size) * 1e6 / size / 2);
    } else if (work.equals("pingpong")) {
      byte[] data = new byte[size];
      print(work, size, micros(() -> pingPong(data), size) / 2);
    } else {
      double[] data = new double[size];
      print(work, size, micros(() -> world.allReduce(data, Op.SUM), size));
    }
  }

  private void pingPong(byte[] data) {
    if (world.rank() == 0) {
      world.send(data, 1, 0);
      world.receive(data, 1, 0);
    } else {
      world.receive(data, 0, 0);
      world.send(data, 0, 0);
    }
  }

  /** It also prints the bytes that a call allocated, over all the timed ones. */
  private double micros(Runnable work, int size) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int calls = 1;
    for (double spent = 0; spent < WARM_UP_SECONDS; spent += seconds[0]) {
      calls *= batch(work, calls) < BATCH_SECONDS / 2 ? 2 : 1;
    }
    double[] times = new double[BATCHES];
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < BATCHES; i++) {
      times[i] = batch(work, calls) * 1e6 / calls;
    }
    print(
        "garbage",
        size,
        (threads.getCurrentThreadAllocatedBytes() - before) / (double) BATCHES / calls);
    Arrays.sort(times);
    return times[BATCHES / 2];
  }

  private double batch(Runnable work, int calls) {
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      work.run();
    }
    seconds[0] = (System.nanoTime() - start) / 1e9;
    world.broadcast(seconds, 0);
    return seconds[0];
  }

  private void print(String work, int size, double value) {
    if (world.rank() == 0) {
      System.out.println(hosts + " " + work + " " + size + " " + value);
    }
  }
}
