package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Objects;

/** A range of an array, or a segment with an element type. It copies nothing, and can be reused. */
public final class Slice {
  final Span span;
  final boolean readOnly;

  private Slice(Span span, boolean readOnly) {
    this.span = span;
    this.readOnly = readOnly;
  }

  /** {@code count} elements of a primitive array, starting at index {@code from}. */
  public static Slice of(Object array, int from, int count) {
    if (Element.ofArray(array) == null) {
      throw new IllegalArgumentException(
          "a range must be of a primitive array, not of " + array.getClass().getTypeName());
    }
    Span whole = Span.of(array);
    Objects.checkFromIndexSize(from, count, whole.count());
    return new Slice(new Span().wrapRange(whole, from, count), false);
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
    return new Slice(new Span().wrapSegment(segment, element, 0, count), segment.isReadOnly());
  }
}
