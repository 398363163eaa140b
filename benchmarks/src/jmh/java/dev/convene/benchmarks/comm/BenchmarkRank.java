package dev.convene.benchmarks.comm;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.ThreadMXBean;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The JVM rank of benchmarks/comm. Each of two ranks blocks on the named pipe ARGUMENT.RANK until
 * it reads a line "WORK SIZE". Rank 0 then prints "HOSTS WORK SIZE MICROSECONDS BYTES", where BYTES
 * is what one call allocated.
 */
public final class BenchmarkRank {
  private static final double BATCH_SECONDS = 0.008;

  private final Communicator world;
  private final Instant arrived;
  private final int hosts;
  private final ThreadMXBean threads;
  private final Map<Integer, byte[]> messages = new HashMap<>();
  private final Map<Integer, double[]> vectors = new HashMap<>();
  private final double[] seconds = new double[1];
  private double allocated;

  private BenchmarkRank(Communicator world) {
    this.world = world;
    byte[] other = new byte[256];
    int length = 0;
    if (world.rank() == 1) {
      world.send(world.host().getBytes(UTF_8), 0, 0);
    } else {
      length = (int) world.receive(other, 1, 0).count();
    }
    arrived = Instant.now();
    hosts = new String(other, 0, length, UTF_8).equals(world.host()) ? 1 : 2;
    threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  }

  public static void main(String[] arguments) throws IOException {
    try (Communicator world = Communicator.world()) {
      new BenchmarkRank(world).runCommands(arguments[0]);
    }
  }

  private void runCommands(String pipes) throws IOException {
    try (BufferedReader commands = Files.newBufferedReader(Path.of(pipes + "." + world.rank()))) {
      for (String line; (line = commands.readLine()) != null && !line.startsWith("end"); ) {
        String[] words = line.split(" ", 2);
        double micros = run(words[0], Integer.parseInt(words[1]));
        if (world.rank() == 0) {
          System.out.println(hosts + " " + line + " " + micros + " " + allocated);
        }
      }
    }
  }

  private double run(String work, int size) {
    if (work.equals("first")) {
      double launched = Double.parseDouble(System.getenv("LAUNCHED"));
      return (arrived.getEpochSecond() - launched) * 1e6 + arrived.getNano() / 1e3;
    } else if (work.equals("cold")) {
      byte[] data = new byte[8];
      return batch(() -> pingPong(data), size) * 1e6 / size / 2;
    } else if (work.equals("pingpong")) {
      byte[] data = messages.computeIfAbsent(size, byte[]::new);
      return micros(() -> pingPong(data)) / 2;
    }
    double[] data = vectors.computeIfAbsent(size, double[]::new);
    return micros(() -> world.allReduce(data, Op.SUM));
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

  /** The first call waits for both ranks to wake, and the batches after it fill the caches. */
  private double micros(Runnable work) {
    batch(work, 1);
    int calls = 1;
    for (double spent = 0; spent < BATCH_SECONDS; calls *= 2) {
      spent += batch(work, calls);
    }
    long before = threads.getCurrentThreadAllocatedBytes();
    double micros = batch(work, calls) * 1e6 / calls;
    allocated = (threads.getCurrentThreadAllocatedBytes() - before) / (double) calls;
    return micros;
  }

  /**
   * Returns the seconds that rank 0 measured on both ranks, so that both make the same number of
   * calls.
   */
  private double batch(Runnable work, int calls) {
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      work.run();
    }
    seconds[0] = (System.nanoTime() - start) / 1e9;
    world.broadcast(seconds, 0);
    return seconds[0];
  }
}
