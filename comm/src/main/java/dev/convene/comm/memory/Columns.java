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

/**
 * The loops that copy single elements at equal distances, such as a column of a grid, to or from
 * consecutive bytes of a segment. A bulk copy for each element would be many times slower.
 */
final class Columns {
  private Columns() {}

  /** Copies {@code count} elements out of an array. */
  static void gather(Object array, int first, int stride, MemorySegment to, long at, int count) {
    if (array instanceof double[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_DOUBLE_UNALIGNED, at + 8L * i, values[first + i * stride]);
      }
    } else if (array instanceof float[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_FLOAT_UNALIGNED, at + 4L * i, values[first + i * stride]);
      }
    } else if (array instanceof long[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_LONG_UNALIGNED, at + 8L * i, values[first + i * stride]);
      }
    } else if (array instanceof int[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_INT_UNALIGNED, at + 4L * i, values[first + i * stride]);
      }
    } else if (array instanceof short[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_SHORT_UNALIGNED, at + 2L * i, values[first + i * stride]);
      }
    } else if (array instanceof char[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_CHAR_UNALIGNED, at + 2L * i, values[first + i * stride]);
      }
    } else if (array instanceof byte[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_BYTE, at + i, values[first + i * stride]);
      }
    } else if (array instanceof boolean[] values) {
      for (int i = 0; i < count; i++) {
        to.set(JAVA_BOOLEAN, at + i, values[first + i * stride]);
      }
    }
  }

  /** Copies {@code count} elements into an array. */
  static void scatter(Object array, int first, int stride, MemorySegment from, long at, int count) {
    if (array instanceof double[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_DOUBLE_UNALIGNED, at + 8L * i);
      }
    } else if (array instanceof float[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_FLOAT_UNALIGNED, at + 4L * i);
      }
    } else if (array instanceof long[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_LONG_UNALIGNED, at + 8L * i);
      }
    } else if (array instanceof int[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_INT_UNALIGNED, at + 4L * i);
      }
    } else if (array instanceof short[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_SHORT_UNALIGNED, at + 2L * i);
      }
    } else if (array instanceof char[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_CHAR_UNALIGNED, at + 2L * i);
      }
    } else if (array instanceof byte[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_BYTE, at + i);
      }
    } else if (array instanceof boolean[] values) {
      for (int i = 0; i < count; i++) {
        values[first + i * stride] = from.get(JAVA_BOOLEAN, at + i);
      }
    }
  }

  /** Copies {@code count} elements between segments. Positions and strides are in bytes. */
  static void copy(
      Element element,
      MemorySegment from,
      long fromAt,
      long fromStride,
      MemorySegment to,
      long toAt,
      long toStride,
      long count) {
    switch (element.shift) {
      case 3 -> {
        for (long i = 0; i < count; i++) {
          to.set(
              JAVA_LONG_UNALIGNED,
              toAt + i * toStride,
              from.get(JAVA_LONG_UNALIGNED, fromAt + i * fromStride));
        }
      }
      case 2 -> {
        for (long i = 0; i < count; i++) {
          to.set(
              JAVA_INT_UNALIGNED,
              toAt + i * toStride,
              from.get(JAVA_INT_UNALIGNED, fromAt + i * fromStride));
        }
      }
      case 1 -> {
        for (long i = 0; i < count; i++) {
          to.set(
              JAVA_SHORT_UNALIGNED,
              toAt + i * toStride,
              from.get(JAVA_SHORT_UNALIGNED, fromAt + i * fromStride));
        }
      }
      default -> {
        for (long i = 0; i < count; i++) {
          to.set(JAVA_BYTE, toAt + i * toStride, from.get(JAVA_BYTE, fromAt + i * fromStride));
        }
      }
    }
  }
}
