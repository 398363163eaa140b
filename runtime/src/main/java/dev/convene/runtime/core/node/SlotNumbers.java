package dev.convene.runtime.core.node;

import java.util.BitSet;

/** Numbers the running ranks of all jobs on a host, for {@code CONVENE_SLOT}. */
final class SlotNumbers {
  private final BitSet taken = new BitSet();

  /** The lowest numbers that are free. */
  int[] take(int count) {
    int[] numbers = new int[count];
    for (int i = 0, next = 0; i < count; i++) {
      next = taken.nextClearBit(next);
      taken.set(next);
      numbers[i] = next;
    }
    return numbers;
  }

  void release(int[] numbers) {
    for (int number : numbers) {
      taken.clear(number);
    }
  }
}
