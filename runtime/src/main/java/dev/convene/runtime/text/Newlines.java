package dev.convene.runtime.text;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Finds line ends eight bytes at a time, because the C1 compiler does not vectorise loops. */
public final class Newlines {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  private Newlines() {}

  /** Where the line that starts at {@code start} ends, after its newline if it has one. */
  public static int lineEnd(byte[] bytes, int start) {
    int at = start;
    for (; at <= bytes.length - Long.BYTES; at += Long.BYTES) {
      // The XOR turns each newline into a zero byte. Subtracting 1 from every byte then sets the
      // high bit of the first zero byte.
      long word = (long) WORDS.get(bytes, at) ^ (ONES * '\n');
      long borrows = (word - ONES) & ~word & (ONES << 7);
      if (borrows != 0) {
        return at + Long.numberOfTrailingZeros(borrows) / Byte.SIZE + 1;
      }
    }
    while (at < bytes.length && bytes[at++] != '\n') {}
    return at;
  }
}
