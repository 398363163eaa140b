package dev.convene.comm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A message that came before its receive: all of an eager one, or the envelope of an offer. */
final class Stray extends Chain.Item<Stray> {
  /** The logarithm of its room. */
  final int sizeClass;

  final MemorySegment memory;
  long context;
  long label;
  long shape;
  long total;

  /** Its place among all strays. */
  long arrival;

  /** Its number among its sender's offers. */
  long offer;

  Stray(int sizeClass) {
    this.sizeClass = sizeClass;
    memory = Arena.ofAuto().allocate(1L << sizeClass);
  }

  static int sizeClassOf(int bytes) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(bytes, 64) - 1);
  }
}
