package dev.convene.benchmarks.comm;

import com.sun.management.ThreadMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * How a JVM rank of benchmarks/comm takes its turns, with any library. Each of two ranks blocks on
 * the named pipe ARGUMENT.RANK until it reads a line "WORK SIZE". Rank 0 then prints "HOSTS WORK
 * SIZE MICROSECONDS BYTES", where BYTES is what one call allocated.
 */
abstract class Turns {
  private static final double BATCH_SECONDS = 0.008;

  final int rank;
  private double allocated;

  Turns(int rank, int size) {
    this.rank = rank;
    require(size == 2, "the world's size");
  }

  /** Checks a workload's result, and returns its time in microseconds. */
  abstract double run(String work, int size);

  /** Gives both ranks the number of rank 0. */
  abstract double broadcast(double value);

  final void take(String pipes, int hosts) throws IOException {
    try (BufferedReader commands = Files.newBufferedReader(Path.of(pipes + "." + rank))) {
      for (String line; (line = commands.readLine()) != null && !line.startsWith("end"); ) {
        String[] words = line.split(" ", 2);
        double micros = run(words[0], Integer.parseInt(words[1]));
        if (rank == 0) {
          System.out.println(hosts + " " + line + " " + micros + " " + allocated);
        }
      }
    }
  }

  /** The first call waits for both ranks to wake, and the batches after it fill the caches. */
  final double micros(Runnable work) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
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

  /** Both ranks return the seconds that rank 0 measured, so that they make as many calls. */
  final double batch(Runnable work, int calls) {
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      work.run();
    }
    return broadcast((System.nanoTime() - start) / 1e9);
  }

  /** The byte that a checked ping-pong carries at this index. */
  static byte pattern(int index) {
    return (byte) (index % 127 + 1);
  }

  static void require(boolean holds, String what) {
    if (!holds) {
      throw new IllegalStateException(what + " is wrong");
    }
  }
}
