package dev.convene.benchmarks.spawn;

import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.pool.Pool;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Objects;

/**
 * Runs its arguments as one rank in a pool of this JVM, and prints the live heap and the open
 * descriptors after each 500 of its spawns.
 */
public final class Footprint implements JobObserver {
  private static final int STRIDE = 500;

  /** Earlier children may still be ending, so each figure is the least over this many spawns. */
  private static final int WINDOW = 10;

  private int spawns;
  private long heap = Long.MAX_VALUE;
  private int descriptors = Integer.MAX_VALUE;

  private Footprint() {}

  public static void main(String[] command) {
    // The formatter's tables would otherwise be loaded after the first figure, and look like
    // growth.
    System.err.printf("a figure for each %d spawns%n", STRIDE);
    try (Pool pool = Pool.local()) {
      JobResult result = pool.submit(JobSpec.of(command).ranks(1), new Footprint()).await();
      if (result.failure().isPresent()) {
        throw new IllegalStateException(result.toString());
      }
    }
  }

  @Override
  public JobObserver spawned(int job) {
    if (spawns++ % STRIDE >= STRIDE - WINDOW) {
      System.gc();
      heap = Math.min(heap, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
      descriptors =
          Math.min(descriptors, Objects.requireNonNull(new File("/proc/self/fd").list()).length);
    }
    if (spawns % STRIDE == 0) {
      System.out.printf(
          "%d spawns: %d KiB of heap, %d descriptors%n", spawns, heap >> 10, descriptors);
      heap = Long.MAX_VALUE;
      descriptors = Integer.MAX_VALUE;
    }
    return new JobObserver() {};
  }
}
