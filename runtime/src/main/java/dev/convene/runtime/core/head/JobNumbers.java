package dev.convene.runtime.core.head;

import dev.convene.runtime.job.JobException;
import java.util.BitSet;

/**
 * Numbers a pool's jobs so that live jobs differ in their low 16 bits. Open MPI 5 keeps only those
 * bits, and reserves 0 and the two highest values.
 */
final class JobNumbers {
  /** The number of a job for which none was left. */
  static final int NONE = 0;

  private static final int SHORT = 1 << 16;
  private static final int MOST = SHORT - 3;

  private final BitSet taken = new BitSet();
  private int last;

  int take() {
    for (int tried = 0; tried < SHORT; tried++) {
      last = last == 999_999_999 ? 1 : last + 1;
      int low = last % SHORT;
      if (low != 0 && low <= MOST && !taken.get(low)) {
        taken.set(low);
        return last;
      }
    }
    return NONE;
  }

  void release(int number) {
    taken.clear(number % SHORT);
  }

  static JobException exhausted() {
    return new JobException(
        "the pool has " + MOST + " jobs running or waiting, which is its limit");
  }
}
