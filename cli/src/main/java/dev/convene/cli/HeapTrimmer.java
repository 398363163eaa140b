package dev.convene.cli;

import java.util.concurrent.locks.LockSupport;

/**
 * Runs a full collection when the heap has grown. Output that waits for its reader survives young
 * collections, and the serial collector would let that garbage fill the whole heap.
 */
final class HeapTrimmer implements Runnable {
  private static final long SLACK = 24 << 20;
  private static final long PAUSE_NANOS = 50_000_000;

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
