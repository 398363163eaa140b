package dev.convene.comm;

import dev.convene.buffer.Buffer;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.List;

/** Sets a {@link Span} to the memory of the object that the program passes as data. */
final class DataResolver {
  private static final int CACHED_BUFFERS = 16;

  private record Direct(java.nio.Buffer buffer, MemorySegment segment) {}

  /** The segments of the most recent direct buffers, since creating a segment allocates. */
  private final List<WeakReference<Direct>> recent = new ArrayList<>();

  Span resolveForSend(Span span, Object data) {
    return data instanceof Buffer typed ? resolve(span, typed.toByteArray()) : resolve(span, data);
  }

  Span resolveForReceive(Span span, Object data) {
    if (isReadOnly(data)) {
      throw new IllegalArgumentException("cannot receive into read-only memory");
    } else if (data instanceof Slice slice && slice.repeats) {
      throw new IllegalArgumentException("cannot receive into a slice whose blocks overlap");
    }
    return resolve(span, data);
  }

  static boolean isReadOnly(Object data) {
    return (data instanceof Slice slice && slice.readOnly)
        || (data instanceof MemorySegment segment && segment.isReadOnly())
        || (data instanceof java.nio.Buffer buffer && buffer.isReadOnly());
  }

  /** Whether the data counts as bytes only because nothing says what its elements are. */
  static boolean isUntyped(Object data) {
    return (data instanceof Slice slice && slice.untyped)
        || data instanceof MemorySegment
        || data instanceof ByteBuffer;
  }

  Span resolve(Span span, Object data) {
    Element element = Element.ofArray(data);
    if (element != null) {
      return span.wrapArray(data, element, 0, Array.getLength(data));
    } else if (data instanceof Slice slice) {
      span.wrapRange(slice.span, 0, slice.span.count());
    } else if (data instanceof MemorySegment segment) {
      span.wrapSegment(segment, Element.BYTE, 0, segment.byteSize());
    } else if (data instanceof java.nio.Buffer buffer) {
      resolveBuffer(span, buffer);
    } else if (data instanceof Buffer) {
      throw new IllegalArgumentException("a typed buffer can only be sent, received or broadcast");
    } else {
      throw new IllegalArgumentException(
          "data must be a primitive array, a Slice, a MemorySegment or a buffer, not "
              + data.getClass().getTypeName());
    }
    span.checkAccess();
    return span;
  }

  private void resolveBuffer(Span span, java.nio.Buffer buffer) {
    Element element = buffer instanceof ByteBuffer ? Element.BYTE : elementOf(buffer);
    if (buffer.hasArray()) {
      span.wrapArray(
          buffer.array(), element, buffer.arrayOffset() + buffer.position(), buffer.remaining());
    } else {
      span.wrapSegment(segmentOf(buffer), element, buffer.position(), buffer.remaining());
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private MemorySegment segmentOf(java.nio.Buffer buffer) {
    for (int i = recent.size() - 1; i >= 0; i--) {
      Direct known = recent.get(i).get();
      if (known != null && known.buffer() == buffer) {
        return known.segment();
      }
    }
    if (recent.size() == CACHED_BUFFERS) {
      recent.removeFirst();
    }
    MemorySegment segment = MemorySegment.ofBuffer(buffer.duplicate().clear());
    recent.add(new WeakReference<>(new Direct(buffer, segment)));
    return segment;
  }

  private static Element elementOf(java.nio.Buffer buffer) {
    return switch (buffer) {
      case DoubleBuffer view -> inOrder(Element.DOUBLE, view.order());
      case FloatBuffer view -> inOrder(Element.FLOAT, view.order());
      case LongBuffer view -> inOrder(Element.LONG, view.order());
      case IntBuffer view -> inOrder(Element.INT, view.order());
      case ShortBuffer view -> inOrder(Element.SHORT, view.order());
      case CharBuffer view -> inOrder(Element.CHAR, view.order());
      case ByteBuffer _ -> Element.BYTE;
    };
  }

  private static Element inOrder(Element element, ByteOrder order) {
    if (!order.equals(ByteOrder.nativeOrder())) {
      throw new IllegalArgumentException(
          "a buffer of " + element + "s must have ByteOrder.nativeOrder()");
    }
    return element;
  }
}
