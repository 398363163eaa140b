package dev.convene.comm.memory;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Copies between a {@link Span}'s memory and consecutive bytes elsewhere. Positions are in bytes,
 * from the start of the span's array or segment, or with a layout, from that of its message.
 */
final class Copies {
  /** Up to this length, a loop is faster than the set-up of a bulk copy. */
  private static final int MAX_LOOP_BYTES = 24;

  private static final VarHandle WORD_OF_BYTES =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private Copies() {}

  /**
   * Copies bytes, a few numbers or a column out of an array. Does nothing and returns false for
   * others.
   */
  static boolean toBuffer(Span span, long from, ByteBuffer buffer, int at, int length) {
    int index = (int) (from >> span.element.shift);
    if (span.array != null
        && span.layout instanceof Layout.Strided column
        && column.blockLength == 1) {
      Columns.gather(
          span.array,
          (int) column.start(index),
          (int) column.stride,
          buffer,
          at,
          length >> span.element.shift);
    } else if (span.layout != null) {
      return false;
    } else if (span.array instanceof byte[] values) {
      if (isFewWords(length)) {
        for (int done = 0; done != length; done += Long.BYTES) {
          buffer.putLong(at + done, (long) WORD_OF_BYTES.get(values, index + done));
        }
      } else {
        buffer.put(at, values, index, length);
      }
    } else if (length > MAX_LOOP_BYTES) {
      return false;
    } else if (span.array instanceof double[] values) {
      for (int done = 0; done != length; done += Double.BYTES) {
        buffer.putDouble(at + done, values[index++]);
      }
    } else if (span.array instanceof long[] values) {
      for (int done = 0; done != length; done += Long.BYTES) {
        buffer.putLong(at + done, values[index++]);
      }
    } else if (span.array instanceof int[] values) {
      for (int done = 0; done != length; done += Integer.BYTES) {
        buffer.putInt(at + done, values[index++]);
      }
    } else {
      return false;
    }
    return true;
  }

  /** The reverse of {@link #toBuffer}. */
  static boolean fromBuffer(Span span, long to, ByteBuffer buffer, int at, int length) {
    int index = (int) (to >> span.element.shift);
    if (span.array != null
        && span.layout instanceof Layout.Strided column
        && column.blockLength == 1) {
      Columns.scatter(
          span.array,
          (int) column.start(index),
          (int) column.stride,
          buffer,
          at,
          length >> span.element.shift);
    } else if (span.layout != null) {
      return false;
    } else if (span.array instanceof byte[] values) {
      if (isFewWords(length)) {
        for (int done = 0; done != length; done += Long.BYTES) {
          WORD_OF_BYTES.set(values, index + done, buffer.getLong(at + done));
        }
      } else {
        buffer.get(at, values, index, length);
      }
    } else if (length > MAX_LOOP_BYTES) {
      return false;
    } else if (span.array instanceof double[] values) {
      for (int done = 0; done != length; done += Double.BYTES) {
        values[index++] = buffer.getDouble(at + done);
      }
    } else if (span.array instanceof long[] values) {
      for (int done = 0; done != length; done += Long.BYTES) {
        values[index++] = buffer.getLong(at + done);
      }
    } else if (span.array instanceof int[] values) {
      for (int done = 0; done != length; done += Integer.BYTES) {
        values[index++] = buffer.getInt(at + done);
      }
    } else {
      return false;
    }
    return true;
  }

  /** Copies a part of the blocks, from this byte of their message. {@code out} is the direction. */
  static void blocks(
      Span span,
      Layout blocks,
      long from,
      MemorySegment packed,
      long at,
      long length,
      boolean out) {
    int shift = span.element.shift;
    long next = from >> shift;
    long end = (from + length) >> shift;
    if (span.array == null && blocks instanceof Layout.Strided column && column.blockLength == 1) {
      long first = column.start(next) << shift;
      long stride = column.stride << shift;
      if (out) {
        Columns.copy(
            span.element, span.segment, first, stride, packed, at, 1L << shift, end - next);
      } else {
        Columns.copy(
            span.element, packed, at, 1L << shift, span.segment, first, stride, end - next);
      }
      return;
    }
    for (long block = blocks.blockOf(next), run; next < end; block++, next += run) {
      long position = (blocks.start(block) + next - blocks.before(block)) << shift;
      run = Math.min(end, blocks.before(block + 1)) - next;
      if (out) {
        toSegment(span, position, packed, at + (next << shift) - from, run << shift);
      } else {
        fromSegment(span, position, packed, at + (next << shift) - from, run << shift);
      }
    }
  }

  static void toSegment(Span span, long from, MemorySegment target, long at, long length) {
    Object values = span.array;
    if (values == null) {
      MemorySegment.copy(span.segment, from, target, at, length);
      return;
    }
    int index = (int) (from >> span.element.shift);
    int count = (int) (length >> span.element.shift);
    // One call for each type, so that the JIT sees a constant layout.
    switch (span.element) {
      case BYTE -> MemorySegment.copy(values, index, target, JAVA_BYTE, at, count);
      case CHAR -> MemorySegment.copy(values, index, target, JAVA_CHAR_UNALIGNED, at, count);
      case SHORT -> MemorySegment.copy(values, index, target, JAVA_SHORT_UNALIGNED, at, count);
      case INT -> MemorySegment.copy(values, index, target, JAVA_INT_UNALIGNED, at, count);
      case FLOAT -> MemorySegment.copy(values, index, target, JAVA_FLOAT_UNALIGNED, at, count);
      case LONG -> MemorySegment.copy(values, index, target, JAVA_LONG_UNALIGNED, at, count);
      case DOUBLE -> MemorySegment.copy(values, index, target, JAVA_DOUBLE_UNALIGNED, at, count);
      case BOOLEAN -> {
        for (int i = 0; i < count; i++) {
          target.set(JAVA_BOOLEAN, at + i, ((boolean[]) values)[index + i]);
        }
      }
    }
  }

  static void fromSegment(Span span, long to, MemorySegment source, long at, long length) {
    Object values = span.array;
    if (values == null) {
      MemorySegment.copy(source, at, span.segment, to, length);
      return;
    }
    int index = (int) (to >> span.element.shift);
    int count = (int) (length >> span.element.shift);
    switch (span.element) {
      case BYTE -> MemorySegment.copy(source, JAVA_BYTE, at, values, index, count);
      case CHAR -> MemorySegment.copy(source, JAVA_CHAR_UNALIGNED, at, values, index, count);
      case SHORT -> MemorySegment.copy(source, JAVA_SHORT_UNALIGNED, at, values, index, count);
      case INT -> MemorySegment.copy(source, JAVA_INT_UNALIGNED, at, values, index, count);
      case FLOAT -> MemorySegment.copy(source, JAVA_FLOAT_UNALIGNED, at, values, index, count);
      case LONG -> MemorySegment.copy(source, JAVA_LONG_UNALIGNED, at, values, index, count);
      case DOUBLE -> MemorySegment.copy(source, JAVA_DOUBLE_UNALIGNED, at, values, index, count);
      case BOOLEAN -> {
        for (int i = 0; i < count; i++) {
          ((boolean[]) values)[index + i] = source.get(JAVA_BOOLEAN, at + i);
        }
      }
    }
  }

  private static boolean isFewWords(int length) {
    return length <= MAX_LOOP_BYTES && length % Long.BYTES == 0;
  }
}
