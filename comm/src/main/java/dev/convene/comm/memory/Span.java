package dev.convene.comm.memory;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * A range of elements in an array or a segment. A span is mutable and never wraps an array in a
 * segment, so calls allocate nothing even without the JIT's escape analysis.
 *
 * <p>With a {@link Layout}, the elements are not consecutive in the memory. Offsets then count as
 * in the message, where they are.
 */
public final class Span {
  @Nullable Object array;
  MemorySegment segment = MemorySegment.NULL;
  Element element = Element.BYTE;
  @Nullable Layout layout;
  long offset;
  long bytes;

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
  public boolean overlaps(Span other) {
    return Overlaps.between(this, other);
  }

  /** Copies a frame's payload out. */
  public void copyTo(long from, Area target, int at, int length) {
    if (!Copies.toBuffer(this, offset + from, target.buffer, at, length)) {
      copyTo(from, target.segment, at, length);
    }
  }

  /** Copies a frame's payload in. */
  public void copyFrom(long to, Area source, int at, int length) {
    if (!Copies.fromBuffer(this, offset + to, source.buffer, at, length)) {
      copyFrom(to, source.segment, at, length);
    }
  }

  /** Copies bytes out. Both {@code from} and {@code length} are multiples of the element's size. */
  public void copyTo(long from, MemorySegment target, long at, long length) {
    if (layout == null) {
      Copies.toSegment(this, offset + from, target, at, length);
    } else {
      Copies.blocks(this, layout, offset + from, target, at, length, true);
    }
  }

  /** Copies bytes in, as {@link #copyTo} copies them out. */
  public void copyFrom(long to, MemorySegment source, long at, long length) {
    if (layout == null) {
      Copies.fromSegment(this, offset + to, source, at, length);
    } else {
      Copies.blocks(this, layout, offset + to, source, at, length, false);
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

  /**
   * Adds a contiguous range of a segment to this span. Does nothing and returns false unless this
   * is a contiguous range of a double array. Short sums need a loop of their own, since C2 compiles
   * that of {@link #addFrom} badly once it has seen it make few turns.
   */
  public boolean addDoubles(Span source) {
    if (layout != null
        || source.array != null
        || source.layout != null
        || !(array instanceof double[] values)) {
      return false;
    }
    int index = (int) first();
    for (long done = 0; done != bytes; done += Double.BYTES) {
      values[index++] += source.segment.get(JAVA_DOUBLE_UNALIGNED, source.offset + done);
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

  private Span setBounds(Element type, long firstByte, long length) {
    element = type;
    layout = null;
    offset = firstByte;
    bytes = length;
    return this;
  }
}
