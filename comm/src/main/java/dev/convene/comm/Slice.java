package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Layout;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A range of an array, a segment with an element type, or blocks of either. It copies nothing, and
 * can be reused.
 */
public final class Slice {
  final Span span;
  final boolean readOnly;

  /** Whether an element lies in two blocks, so that a receive would write it twice. */
  final boolean repeats;

  /** Whether these are blocks of plain bytes, which a reduction refuses. */
  final boolean untyped;

  private Slice(Span span, boolean readOnly, boolean repeats, boolean untyped) {
    this.span = span;
    this.readOnly = readOnly;
    this.repeats = repeats;
    this.untyped = untyped;
  }

  /** {@code count} elements of a primitive array, starting at index {@code from}. */
  public static Slice of(Object array, int from, int count) {
    if (Element.ofArray(array) == null) {
      throw new IllegalArgumentException(
          "a range must be of a primitive array, not of " + array.getClass().getTypeName());
    }
    Span whole = Span.of(array);
    Objects.checkFromIndexSize(from, count, whole.count());
    return new Slice(new Span().wrapRange(whole, from, count), false, false, false);
  }

  /** A segment as elements of this type, such as {@code ValueLayout.JAVA_DOUBLE}. */
  public static Slice of(MemorySegment segment, ValueLayout type) {
    Element element = Element.of(type.carrier());
    if (!type.order().equals(ByteOrder.nativeOrder())) {
      throw new IllegalArgumentException("the elements must be in this machine's byte order");
    } else if (segment.byteSize() % type.byteSize() != 0) {
      throw new IllegalArgumentException(
          segment.byteSize() + " bytes are not a whole number of " + element + "s");
    }
    long count = segment.byteSize() / type.byteSize();
    return new Slice(
        new Span().wrapSegment(segment, element, 0, count), segment.isReadOnly(), false, false);
  }

  /**
   * Blocks of {@code blockLength} elements, as {@code MPI_Type_vector}. The first starts at index
   * {@code from}, and each other starts {@code stride} elements after the one before it. Column 3
   * of a grid that is stored by rows is {@code strided(grid, 3, rows, 1, columns)}.
   *
   * <p>A message holds only the blocks, so the other end may use any data of that many elements.
   * The stride may be negative. Blocks that overlap can only be sent.
   *
   * @param data a primitive array, a slice with no gaps, a segment, or a {@code java.nio} buffer
   */
  public static Slice strided(Object data, long from, long blocks, long blockLength, long stride) {
    Span whole = contiguous(data);
    if (blocks < 0 || blockLength < 0) {
      throw new IllegalArgumentException(
          "a slice cannot have " + blocks + " blocks of " + whole.element().amount(blockLength));
    } else if (blocks == 0 || blockLength == 0) {
      return range(data, whole, 0, 0);
    }
    checkBlock(whole, 0, from, blockLength);
    if (blocks > 1 && stride != 0) {
      // A division, since the last block's position may not fit in a long.
      long room = stride > 0 ? whole.count() - blockLength - from : -from;
      if (blocks - 1 > room / stride) {
        throw new IndexOutOfBoundsException(
            "%d blocks of %s from index %d with stride %d do not lie within %d elements"
                .formatted(
                    blocks, whole.element().amount(blockLength), from, stride, whole.count()));
      }
    }
    if (blocks > (ControlWord.MAX_BYTES >> whole.element().shift) / blockLength) {
      throw new IllegalArgumentException(
          blocks + " blocks of " + whole.element().amount(blockLength) + " are too long a message");
    }
    return blocks == 1 || stride == blockLength
        ? range(data, whole, from, blocks * blockLength)
        : blocks(
            data, whole, new Layout.Strided(whole.first() + from, blocks, blockLength, stride));
  }

  /**
   * Blocks that start at these indices and have these lengths, as {@code MPI_Type_indexed}. They
   * may be in any order. The two arrays are copied. Otherwise it is as {@link #strided}.
   */
  public static Slice indexed(Object data, int[] starts, int[] lengths) {
    Span whole = contiguous(data);
    if (starts.length != lengths.length) {
      throw new IllegalArgumentException(
          "there are " + starts.length + " starts, but " + lengths.length + " lengths");
    }
    int[] kept = IntStream.range(0, starts.length).filter(block -> lengths[block] != 0).toArray();
    long[] positions = new long[kept.length];
    int[] counts = new int[kept.length];
    for (int i = 0; i < kept.length; i++) {
      counts[i] = lengths[kept[i]];
      checkBlock(whole, kept[i], starts[kept[i]], counts[i]);
      positions[i] = whole.first() + starts[kept[i]];
    }
    return kept.length == 0
        ? range(data, whole, 0, 0)
        : blocks(data, whole, new Layout.Indexed(positions, counts));
  }

  private static Span contiguous(Object data) {
    Span whole = new DataResolver().resolve(new Span(), data);
    if (!whole.isContiguous()) {
      throw new IllegalArgumentException("cannot take blocks of a strided or an indexed slice");
    }
    return whole;
  }

  private static void checkBlock(Span whole, int block, long start, long length) {
    if (length < 0) {
      throw new IllegalArgumentException("the length of block " + block + " is " + length);
    } else if (start < 0 || start > whole.count() - length) {
      throw new IndexOutOfBoundsException(
          "block %d, of %s from index %d, does not lie within %d elements"
              .formatted(block, whole.element().amount(length), start, whole.count()));
    }
  }

  private static Slice range(Object data, Span whole, long from, long count) {
    return new Slice(
        new Span().wrapRange(whole, from, count),
        DataResolver.isReadOnly(data),
        false,
        DataResolver.isUntyped(data));
  }

  private static Slice blocks(Object data, Span whole, Layout layout) {
    return new Slice(
        new Span().wrapBlocks(whole, layout),
        DataResolver.isReadOnly(data),
        layout.repeats(),
        DataResolver.isUntyped(data));
  }
}
