package dev.convene.buffer.bytes;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.BIG_ENDIAN;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One array in a singly linked list of bytes. Chunks that have been read can be garbage collected.
 */
final class Chunk {
  /** Eight bytes of an array as a big-endian number, at any offset. */
  static final VarHandle LONG = byteArrayViewVarHandle(long[].class, BIG_ENDIAN);

  static final VarHandle INT = byteArrayViewVarHandle(int[].class, BIG_ENDIAN);

  /** Subtracting this from a word sets the high bit of a byte that was zero. */
  private static final long ONES = 0x0101010101010101L;

  /** How many bytes come before this chunk. */
  final long offset;

  byte[] bytes;
  int used;
  @Nullable Chunk next;

  Chunk(long offset, int capacity) {
    this.offset = offset;
    this.bytes = new byte[capacity];
  }

  /**
   * Whether each byte of a range is from 1 to 127. It reads eight bytes at a time, so it returns
   * false for a range that ends within eight bytes of the array's end.
   */
  boolean isAscii(int from, int length) {
    int end = from + length;
    if (end > bytes.length - Long.BYTES) {
      return false;
    }
    long seen = 0;
    int at = from;
    for (; end - at >= Long.BYTES; at += Long.BYTES) {
      long word = (long) LONG.get(bytes, at);
      seen |= word | (word - ONES);
    }
    long past = -1L >>> (Byte.SIZE * (end - at));
    long word = ((long) LONG.get(bytes, at) & ~past) | (ONES & past);
    return ((seen | word | (word - ONES)) & (ONES << 7)) == 0;
  }
}
