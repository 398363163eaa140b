package dev.convene.ranklog.log;

import java.nio.ByteBuffer;

/**
 * The checksum of a log: Fletcher's two sums over 64-bit words. It mirrors checksum.h. One word
 * holds the result and the number of items that it covers, so that a kill cannot come between the
 * two.
 */
final class Checksum {
  private long sum;
  private long sumOfSums;

  /** The number of records or names that a stored checksum covers. */
  static int items(long stored) {
    return (char) stored;
  }

  /**
   * A block's first records, with its place and its thread. A region may end at any later time, so
   * its end counts as 0.
   */
  static long ofBlock(ByteBuffer block, int records) {
    Checksum checksum = new Checksum();
    checksum.sum = block.getLong(LogFormat.OFFSET);
    checksum.sumOfSums = block.getInt(LogFormat.PEER);
    for (int record = 1; record <= records; record++) {
      int at = record * LogFormat.RECORD_BYTES;
      boolean region = block.get(at + LogFormat.KIND) == RecordKind.REGION.code;
      checksum.add(block.getLong(at + LogFormat.START));
      checksum.add(region ? 0 : block.getLong(at + LogFormat.END));
      checksum.add(block, at + LogFormat.BYTES, at + LogFormat.RECORD_BYTES);
    }
    return checksum.stored(records);
  }

  /** The fields of the header that never change, and the first names without their totals. */
  static long ofNames(ByteBuffer preamble, int names) {
    Checksum checksum = new Checksum();
    checksum.add(preamble, LogFormat.ORIGIN, LogFormat.NANOSECONDS_PER_TICK);
    checksum.add(preamble, LogFormat.JOB, LogFormat.LIBRARY);
    for (int name = 1; name <= names; name++) {
      int at = LogFormat.NAMES + name * LogFormat.NAME_BYTES;
      checksum.add(preamble, at + LogFormat.CATEGORY, at + LogFormat.NAME_BYTES);
    }
    return checksum.stored(names);
  }

  /** The rank's identity and clock, which are final once it has finalized. */
  static long ofFinalHeader(ByteBuffer preamble) {
    Checksum checksum = new Checksum();
    checksum.add(preamble, LogFormat.VERSION, LogFormat.STOPPED);
    return checksum.stored(1);
  }

  private void add(ByteBuffer words, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      add(words.getLong(at));
    }
  }

  private void add(long word) {
    sum += word;
    sumOfSums += sum;
  }

  private long stored(int items) {
    return mix(mix(sum) + sumOfSums) << 16 | items;
  }

  private static long mix(long value) {
    long product = value * 0x9e3779b97f4a7c15L;
    return product ^ product >>> 32;
  }
}
