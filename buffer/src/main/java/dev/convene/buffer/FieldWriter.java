package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.bytes.ChunkWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes the fields of a value for a {@link Codec}. The types of the fields need not be registered.
 */
public final class FieldWriter {
  final Format format;
  final ChunkWriter bytes;
  private @Nullable Type<?> item;
  private int depth;

  FieldWriter(Format format, ChunkWriter bytes) {
    this.format = format;
    this.bytes = bytes;
  }

  /**
   * Writes one value with no count, as {@code opal_dss_pack_buffer} does in C.
   *
   * @param <T> the Java type of the value
   * @param type the type of the field
   * @param value the value
   * @return this writer
   */
  public <T extends @Nullable Object> FieldWriter write(Type<T> type, T value) {
    tag(type);
    type.write(this, value);
    return this;
  }

  /**
   * Writes a count and that many values, as {@code opal_dss.pack} does in C.
   *
   * @param <T> the Java type of a value
   * @param type the type of the values
   * @param values the values
   * @return this writer
   */
  public <T extends @Nullable Object> FieldWriter writeAll(Type<T> type, List<? extends T> values) {
    header(type, values.size());
    type.writeAll(this, values);
    return this;
  }

  /**
   * Writes the same bytes as {@link #writeAll}, from a primitive array.
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type of its elements
   * @param values the array
   * @return this writer
   */
  public <A> FieldWriter writeArray(PrimitiveType<?, A> type, A values) {
    writeRange(type, values, 0, type.length(values));
    return this;
  }

  <A> void writeRange(PrimitiveType<?, A> type, A values, int offset, int count) {
    header(type, count);
    type.writeArray(this, values, offset, offset + count);
  }

  <T extends @Nullable Object> void writeOne(Type<T> type, T value) {
    header(type, 1);
    type.write(this, value);
  }

  /** Notes what is being packed, for errors. */
  void begin(Type<?> type) {
    item = type;
  }

  void tag(Type<?> type) {
    if (format.described()) {
      bytes.u8(type.id());
    }
  }

  void descend() {
    if (depth == Buffer.MAX_DEPTH) {
      throw error(Reason.TOO_DEEP, FieldReader.TOO_DEEP);
    }
    depth++;
  }

  void ascend() {
    depth--;
  }

  BufferException error(Reason reason, String problem) {
    long offset = bytes.size();
    String message = "cannot pack " + (item == null ? "" : item + " ") + "at byte " + offset;
    return new BufferException(
        message + ": " + problem, reason, offset, item, BufferException.NONE);
  }

  private void header(Type<?> type, int count) {
    tag(Types.INT32);
    bytes.i32(count);
    tag(type);
  }
}
