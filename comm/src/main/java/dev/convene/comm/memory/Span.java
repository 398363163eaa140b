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
 *
 * <p>With a {@link Layout}, the elements are not consecutive in the memory. Offsets then count as
 * in the message, where they are.
 */
public final class Span {
  private static final VarHandle WORD_OF_BYTES =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private @Nullable Object array;
  private MemorySegment segment = MemorySegment.NULL;
  private Element element = Element.BYTE;
  private @Nullable Layout layout;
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
    Layout blocks = whole.layout;
    setBounds(whole.element, whole.offset + (first << shift), count << shift);
    layout = blocks;
    return this;
  }

  /**
   * Sets this span to blocks of another span's memory, whose positions include its {@link #first}.
   */
  public Span wrapBlocks(Span whole, Layout blocks) {
    wrapRange(whole, 0, 0).setBounds(element, 0, blocks.count() << element.shift);
    layout = blocks;
    return this;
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
    layout = null;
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

  public boolean isContiguous() {
    return layout == null;
  }

  /** The position of a contiguous span's first element in its array or segment. */
  public long first() {
    return offset >> element.shift;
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
   * either view is a segment. A range of a layout counts as the whole layout.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean overlaps(Span other) {
    long ahead = 0;
    if (array != other.array) {
      return false;
    } else if (array == null && segment.isNative() && other.segment.isNative()) {
      ahead = other.segment.address() - segment.address();
    } else if (array == null && !segment.equals(other.segment)) {
      return false;
    }
    return bytes > 0 && other.bytes > 0 && !interleaves(other, ahead) && sharesByte(other, ahead);
  }

  /** Copies bytes out. Both {@code from} and {@code length} are multiples of the element's size. */
  public void copyTo(long from, MemorySegment target, long at, long length) {
    if (layout == null) {
      copyRunTo(offset + from, target, at, length);
    } else {
      copyBlocks(layout, offset + from, target, at, length, true);
    }
  }

  /** Copies bytes in, as {@link #copyTo} copies them out. */
  public void copyFrom(long to, MemorySegment source, long at, long length) {
    if (layout == null) {
      copyRunFrom(offset + to, source, at, length);
    } else {
      copyBlocks(layout, offset + to, source, at, length, false);
    }
  }

  /**
   * As {@link #copyFrom}, but adds the elements. Does nothing and returns false unless this is a
   * contiguous range of a float or double array.
   */
  public boolean addFrom(long to, MemorySegment source, long at, long length) {
    int index = (int) ((offset + to) >> element.shift);
    int count = (int) (length >> element.shift);
    if (layout != null) {
      return false;
    } else if (array instanceof double[] values) {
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
    for (long done = 0, run; done < count; done += run) {
      long out = source.position(from + done);
      long in = target.position(to + done);
      run = count - done;
      if (source.array == null) {
        run = source.runLength(from + done, run);
        target.copyFrom((to + done) << shift, source.segment, out << shift, run << shift);
      } else if (target.array == null) {
        run = target.runLength(to + done, run);
        source.copyTo((from + done) << shift, target.segment, in << shift, run << shift);
      } else {
        run = source.runLength(from + done, target.runLength(to + done, run));
        System.arraycopy(source.array, (int) out, target.array, (int) in, (int) run);
      }
    }
  }

  /** The position of an element in the array or the segment. */
  private long position(long index) {
    long at = first() + index;
    if (layout == null) {
      return at;
    }
    long block = layout.blockOf(at);
    return layout.start(block) + at - layout.before(block);
  }

  /** How many of {@code most} elements from this one on are consecutive in the memory. */
  private long runLength(long index, long most) {
    long at = first() + index;
    return layout == null ? most : Math.min(most, layout.before(layout.blockOf(at) + 1) - at);
  }

  /**
   * Whether the spans have one stride, and each one's blocks lie in the other's gaps. Two columns
   * of a grid do, and this saves a walk over their blocks.
   */
  private boolean interleaves(Span other, long ahead) {
    if (layout instanceof Layout.Strided ours
        && other.layout instanceof Layout.Strided theirs
        && element == other.element
        && ours.stride == theirs.stride
        && ours.stride > 0) {
      int shift = element.shift;
      long stride = ours.stride << shift;
      long gap = Math.floorMod(ahead + ((theirs.first - ours.first) << shift), stride);
      return gap >= ours.blockLength << shift && gap + (theirs.blockLength << shift) <= stride;
    }
    return false;
  }

  /** Walks both spans' blocks upwards. The other span's memory starts {@code ahead} bytes later. */
  private boolean sharesByte(Span other, long ahead) {
    for (long ours = 0, theirs = 0; ours < blocks() && theirs < other.blocks(); ) {
      if (blockEnd(ours) <= ahead + other.blockStart(theirs)) {
        ours++;
      } else if (ahead + other.blockEnd(theirs) <= blockStart(ours)) {
        theirs++;
      } else {
        return true;
      }
    }
    return false;
  }

  private long blocks() {
    return layout == null ? 1 : layout.blocks;
  }

  /** The first byte of the block that has this many blocks at lower positions. */
  private long blockStart(long index) {
    return layout == null ? offset : layout.start(layout.ascending(index)) << element.shift;
  }

  private long blockEnd(long index) {
    return blockStart(index)
        + (layout == null ? bytes : layout.length(layout.ascending(index)) << element.shift);
  }

  private void copyBlocks(
      Layout blocks, long from, MemorySegment packed, long at, long length, boolean out) {
    int shift = element.shift;
    long next = from >> shift;
    long end = (from + length) >> shift;
    if (blocks instanceof Layout.Strided column && column.blockLength == 1) {
      copyColumn(column.start(next), column.stride, packed, at, end - next, out);
      return;
    }
    for (long block = blocks.blockOf(next), run; next < end; block++, next += run) {
      long position = (blocks.start(block) + next - blocks.before(block)) << shift;
      run = Math.min(end, blocks.before(block + 1)) - next;
      if (out) {
        copyRunTo(position, packed, at + (next << shift) - from, run << shift);
      } else {
        copyRunFrom(position, packed, at + (next << shift) - from, run << shift);
      }
    }
  }

  private void copyColumn(
      long first, long stride, MemorySegment packed, long at, long count, boolean out) {
    int shift = element.shift;
    if (array != null && out) {
      Columns.gather(array, (int) first, (int) stride, packed, at, (int) count);
    } else if (array != null) {
      Columns.scatter(array, (int) first, (int) stride, packed, at, (int) count);
    } else if (out) {
      Columns.copy(
          element, segment, first << shift, stride << shift, packed, at, 1L << shift, count);
    } else {
      Columns.copy(
          element, packed, at, 1L << shift, segment, first << shift, stride << shift, count);
    }
  }

  /** Copies consecutive bytes out, from this byte of the array or the segment. */
  private void copyRunTo(long from, MemorySegment target, long at, long length) {
    if (!isCopiedByWords(length)) {
      bulkCopyTo(from, target, at, length);
      return;
    }
    for (long done = 0; done != length; done += Long.BYTES) {
      target.set(JAVA_LONG_UNALIGNED, at + done, word(from + done));
    }
  }

  private void copyRunFrom(long to, MemorySegment source, long at, long length) {
    if (!isCopiedByWords(length)) {
      bulkCopyFrom(to, source, at, length);
      return;
    }
    for (long done = 0; done != length; done += Long.BYTES) {
      setWord(to + done, source.get(JAVA_LONG_UNALIGNED, at + done));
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
      MemorySegment.copy(segment, from, target, at, length);
      return;
    }
    int index = (int) (from >> element.shift);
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
      MemorySegment.copy(source, at, segment, to, length);
      return;
    }
    int index = (int) (to >> element.shift);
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
    layout = null;
    offset = firstByte;
    bytes = length;
    return this;
  }
}
