package dev.convene.cli;

import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the heap near what is in use. Output that waits for its reader outlives a young collection,
 * and the serial collector would let such garbage fill the whole heap before it looked at it.
 */
final class HeapTrimmer extends Thread {
  private static final long SLACK = 24 << 20;
  private static final long PAUSE_NANOS = 50_000_000;

  HeapTrimmer() {
    super("convene-housekeeping");
    setDaemon(true);
  }

  @Override
  public void run() {
    Runtime heap = Runtime.getRuntime();
    for (long settled = heap.totalMemory(); ; LockSupport.parkNanos(PAUSE_NANOS)) {
      if (heap.totalMemory() > settled + Math.max(SLACK, settled / 2)) {
        System.gc();
        settled = heap.totalMemory();
      }
    }
  }
}
