package dev.convene.buffer;

import java.nio.ByteBuffer;
import java.util.List;

/** What one call of pack puts in a buffer. */
record PackedItem<T>(Type<T> type, List<T> values) {
  static <T> PackedItem<T> unpack(Buffer buffer, Type<T> type) {
    return new PackedItem<>(type, buffer.unpackAll(type));
  }

  Buffer packInto(Buffer buffer) {
    return buffer.packAll(type, values);
  }

  /** The values in a form whose {@code equals} goes by content, and tells one NaN from another. */
  List<?> contents() {
    return values.stream().map(PackedItem::content).toList();
  }

  static Object content(Object value) {
    if (value instanceof Buffer buffer) {
      return content(buffer.toByteArray());
    } else if (value instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    } else if (value instanceof Float number) {
      return Float.floatToRawIntBits(number);
    } else if (value instanceof Double number) {
      return Double.doubleToRawLongBits(number);
    }
    return value;
  }
}
