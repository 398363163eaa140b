package dev.convene.comm.memory;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A range of elements in an array or a segment. A span is mutable and never wraps an array in a
 * segment, so calls allocate nothing even without the JIT's escape analysis.
 */
public final class Span {
  private static final VarHandle WORD_OF_BYTES =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private @Nullable Object array;
  private MemorySegment segment = MemorySegment.NULL;
  private Element element = Element.BYTE;
  private long offset;
  private long bytes;

  /** The whole of a primitive array. */
  public static Span of(Object array) {
    Element element = Element.of(array.getClass().componentType());
    return new Span().wrapArray(array, element, 0, Array.getLength(array));
  }

  public Span wrapArray(Object values, Element type, long first, long count) {
    array = values;
    return setBounds(type, first << type.shift, count << type.shift);
  }

  public Span wrapSegment(MemorySegment memory, Element type, long first, long count) {
    array = null;
    segment = memory;
    return setBounds(type, first << type.shift, count << type.shift);
  }

  /** Sets this span to {@code count} elements of another span. */
  public Span wrapRange(Span whole, long first, long count) {
    array = whole.array;
    if (array == null) {
      segment = whole.segment;
    }
    int shift = whole.element.shift;
    return setBounds(whole.element, whole.offset + (first << shift), count << shift);
  }

  /**
   * Sets this span to scratch memory of its own, which later calls reuse. The content is undefined.
   */
  public Span reserve(Element type, long count) {
    long needed = count << type.shift;
    if (segment.byteSize() < needed) {
      segment = Arena.ofAuto().allocate(Long.highestOneBit(2 * needed - 1), 64);
    }
    return setBounds(type, 0, needed);
  }

  /** Drops the reference to the program's memory, so that it can be collected. */
  public void clear() {
    array = null;
    segment = MemorySegment.NULL;
    bytes = 0;
  }

  public Element element() {
    return element;
  }

  public long bytes() {
    return bytes;
  }

  public long count() {
    return bytes >> element.shift;
  }

  /** False for a segment that is confined to another thread. */
  public boolean isAccessible() {
    return array != null || segment.isAccessibleBy(Thread.currentThread());
  }

  /** Throws now what a copy would throw later, in the middle of a message. */
  public void checkAccess() {
    if (!isAccessible()) {
      throw new WrongThreadException("the memory is confined to another thread");
    } else if (array == null && !segment.scope().isAlive()) {
      throw new IllegalStateException("the memory's arena is closed");
    }
  }

  /**
   * Whether the spans share a byte. It misses an overlap of two different views of one array if
   * either view is a segment.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean overlaps(Span other) {
    long ahead = other.offset - offset;
    if (array != other.array) {
      return false;
    } else if (array == null && segment.isNative() && other.segment.isNative()) {
      ahead += other.segment.address() - segment.address();
    } else if (array == null && !segment.equals(other.segment)) {
      return false;
    }
    return Math.max(0, ahead) < Math.min(bytes, ahead + other.bytes);
  }

  /** Copies bytes out. Both {@code from} and {@code length} are multiples of the element's size. */
  public void copyTo(long from, MemorySegment target, long at, long length) {
    if (!isCopiedByWords(length)) {
      bulkCopyTo(from, target, at, length);
      return;
    }
    for (long done = 0; done != length; done += Long.BYTES) {
      target.set(JAVA_LONG_UNALIGNED, at + done, word(offset + from + done));
    }
  }

  /** Copies bytes in, as {@link #copyTo} copies them out. */
  public void copyFrom(long to, MemorySegment source, long at, long length) {
    if (!isCopiedByWords(length)) {
      bulkCopyFrom(to, source, at, length);
      return;
    }
    for (long done = 0; done != length; done += Long.BYTES) {
      setWord(offset + to + done, source.get(JAVA_LONG_UNALIGNED, at + done));
    }
  }

  /**
   * As {@link #copyFrom}, but adds the elements. Does nothing and returns false unless this is a
   * float or double array.
   */
  public boolean addFrom(long to, MemorySegment source, long at, long length) {
    int index = (int) ((offset + to) >> element.shift);
    int count = (int) (length >> element.shift);
    if (array instanceof double[] values) {
      for (int i = 0; i < count; i++) {
        values[index + i] += source.get(JAVA_DOUBLE_UNALIGNED, at + (long) i * Double.BYTES);
      }
    } else if (array instanceof float[] values) {
      for (int i = 0; i < count; i++) {
        values[index + i] += source.get(JAVA_FLOAT_UNALIGNED, at + (long) i * Float.BYTES);
      }
    } else {
      return false;
    }
    return true;
  }

  /** Copies elements between two spans of one type. */
  public static void copy(Span source, long from, Span target, long to, long count) {
    int shift = source.element.shift;
    Object sourceArray = source.array;
    Object targetArray = target.array;
    if (sourceArray == null) {
      target.copyFrom(to << shift, source.segment, source.offset + (from << shift), count << shift);
    } else if (targetArray == null) {
      source.copyTo(from << shift, target.segment, target.offset + (to << shift), count << shift);
    } else {
      System.arraycopy(
          sourceArray,
          (int) ((source.offset >> shift) + from),
          targetArray,
          (int) ((target.offset >> shift) + to),
          (int) count);
    }
  }

  /**
   * Whether to copy word by word. For a few words, the set-up of a bulk copy would take a seventh
   * of the latency.
   */
  private boolean isCopiedByWords(long length) {
    return length <= 3 * Long.BYTES
        && length % Long.BYTES == 0
        && (array instanceof byte[] || array instanceof double[] || array instanceof long[]);
  }

  private long word(long at) {
    if (array instanceof double[] values) {
      return Double.doubleToRawLongBits(values[(int) (at >> 3)]);
    } else if (array instanceof long[] values) {
      return values[(int) (at >> 3)];
    }
    return (long) WORD_OF_BYTES.get((byte[]) array, (int) at);
  }

  private void setWord(long at, long word) {
    if (array instanceof double[] values) {
      values[(int) (at >> 3)] = Double.longBitsToDouble(word);
    } else if (array instanceof long[] values) {
      values[(int) (at >> 3)] = word;
    } else {
      WORD_OF_BYTES.set((byte[]) array, (int) at, word);
    }
  }

  private void bulkCopyTo(long from, MemorySegment target, long at, long length) {
    Object values = array;
    if (values == null) {
      MemorySegment.copy(segment, offset + from, target, at, length);
      return;
    }
    int index = (int) ((offset + from) >> element.shift);
    int count = (int) (length >> element.shift);
    // One call for each type, so that the JIT sees a constant layout.
    switch (element) {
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

  private void bulkCopyFrom(long to, MemorySegment source, long at, long length) {
    Object values = array;
    if (values == null) {
      MemorySegment.copy(source, at, segment, offset + to, length);
      return;
    }
    int index = (int) ((offset + to) >> element.shift);
    int count = (int) (length >> element.shift);
    switch (element) {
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

  private Span setBounds(Element type, long firstByte, long length) {
    element = type;
    offset = firstByte;
    bytes = length;
    return this;
  }
}
