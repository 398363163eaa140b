package dev.convene.comm.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * The loops that copy single elements at equal distances, such as a column of a grid, to or from
 * consecutive bytes. A bulk copy for each element would be many times slower.
 */
final class Columns {
  private Columns() {}

  /** Copies {@code count} elements out of an array. */
  static void gather(Object array, int first, int stride, ByteBuffer to, int at, int count) {
    if (array instanceof double[] values) {
      for (int i = 0; i < count; i++) {
        to.putDouble(at + 8 * i, values[first + i * stride]);
      }
    } else if (array instanceof float[] values) {
      for (int i = 0; i < count; i++) {
        to.putFloat(at + 4 * i, values[first + i * stride]);
      }
    } else if (array instanceof long[] values) {
      for (int i = 0; i < count; i++) {
        to.putLong(at + 8 * i, values[first + i * stride]);
      }
    } else if (array instanceof int[] values) {
      for (int i = 0; i < count; i++) {
        to.putInt(at + 4 * i, values[first + i * stride]);
      }
    } else if (array instanceof short[] values) {
      for (int i = 0; i < count; i++) {
        to.putShort(at + 2 * i, values[first + i * stride]);
      }
    } else if (array instanceof char[] values) {
      for (int i = 0; i < count; i++) {
        to.putChar(at + 2 * i, values[first + i * stride]);
      }
    } else if (array instanceof byte[] values) {
      for (int i = 0; i < count; i++) {
        to.put(at + i, values[first + i * stride]);
      }
    } else if (array instanceof boolean[] values) {
      for (int i = 0; i < count; i++) {
        to.put(at + i, (byte) (values[first + i * stride] ? 1 : 0));
      }
    }
  }

  /**
   * Copies {@code count} elements into an array. It starts with the last, since a halo exchange has
   * just gathered from the same pages, and the TLB still holds the last of those.
   */
  static void scatter(Object array, int first, int stride, ByteBuffer from, int at, int count) {
    if (array instanceof double[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getDouble(at + 8 * i);
      }
    } else if (array instanceof float[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getFloat(at + 4 * i);
      }
    } else if (array instanceof long[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getLong(at + 8 * i);
      }
    } else if (array instanceof int[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getInt(at + 4 * i);
      }
    } else if (array instanceof short[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getShort(at + 2 * i);
      }
    } else if (array instanceof char[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.getChar(at + 2 * i);
      }
    } else if (array instanceof byte[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.get(at + i);
      }
    } else if (array instanceof boolean[] values) {
      for (int i = count - 1; i >= 0; i--) {
        values[first + i * stride] = from.get(at + i) != 0;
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
