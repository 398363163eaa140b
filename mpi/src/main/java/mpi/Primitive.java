package mpi;

import java.lang.foreign.ValueLayout;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Java's primitive types, as the elements of arrays and buffers. */
@SuppressWarnings("ImmutableEnumChecker") // A layout is immutable.
enum Primitive {
  BYTE(byte[].class, ValueLayout.JAVA_BYTE),
  BOOLEAN(boolean[].class, ValueLayout.JAVA_BOOLEAN),
  CHAR(char[].class, ValueLayout.JAVA_CHAR_UNALIGNED),
  SHORT(short[].class, ValueLayout.JAVA_SHORT_UNALIGNED),
  INT(int[].class, ValueLayout.JAVA_INT_UNALIGNED),
  LONG(long[].class, ValueLayout.JAVA_LONG_UNALIGNED),
  FLOAT(float[].class, ValueLayout.JAVA_FLOAT_UNALIGNED),
  DOUBLE(double[].class, ValueLayout.JAVA_DOUBLE_UNALIGNED);

  final Class<?> arrayType;
  final ValueLayout layout;
  final int size;

  /** The base-2 logarithm of the size. */
  final int shift;

  Primitive(Class<?> arrayType, ValueLayout layout) {
    this.arrayType = arrayType;
    this.layout = layout;
    size = (int) layout.byteSize();
    shift = Integer.numberOfTrailingZeros(size);
  }

  /** Whether comm takes the buffer as elements of this type. */
  boolean isElementOf(Buffer buffer) {
    ByteOrder order = ByteOrder.nativeOrder();
    return switch (this) {
      case BYTE -> buffer instanceof ByteBuffer;
      case BOOLEAN -> false;
      case CHAR -> buffer instanceof CharBuffer view && order.equals(view.order());
      case SHORT -> buffer instanceof ShortBuffer view && order.equals(view.order());
      case INT -> buffer instanceof IntBuffer view && order.equals(view.order());
      case LONG -> buffer instanceof LongBuffer view && order.equals(view.order());
      case FLOAT -> buffer instanceof FloatBuffer view && order.equals(view.order());
      case DOUBLE -> buffer instanceof DoubleBuffer view && order.equals(view.order());
    };
  }
}
