package dev.convene.buffer;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** The JVM's exact count of the heap that a piece of work takes. */
final class AllocationMeter {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private AllocationMeter() {}

  static long of(Runnable work) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    work.run();
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }
}
