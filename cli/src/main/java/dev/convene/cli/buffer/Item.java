package dev.convene.cli.buffer;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one call of pack put in a buffer. */
record Item<T extends @Nullable Object>(Type<T> type, List<T> values) {
  static <T extends @Nullable Object> Item<T> unpack(Buffer buffer, Type<T> type) {
    return new Item<>(type, buffer.unpackAll(type));
  }
}
