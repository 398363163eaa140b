package dev.convene.comm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A message that came before its receive: all of an eager one, or the envelope of an offer. */
final class UnexpectedMessage extends IntrusiveQueue.Item<UnexpectedMessage> {
  /** The logarithm of its room. */
  final int sizeClass;

  final MemorySegment memory;
  long contextId;
  long tag;
  long control;
  long collectiveCount;

  /** Its place among all strays. */
  long arrival;

  /** Its number among its sender's offers. */
  long rendezvousId;

  UnexpectedMessage(int sizeClass) {
    this.sizeClass = sizeClass;
    memory = Arena.ofAuto().allocate(1L << sizeClass);
  }

  static int sizeClassOf(int bytes) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(bytes, 64) - 1);
  }
}
