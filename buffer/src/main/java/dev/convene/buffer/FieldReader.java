package dev.convene.buffer;

import static dev.convene.buffer.BufferException.NONE;

import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.bytes.ChunkReader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of a value for a {@link Codec}. Each method reads what the matching method of
 * {@link FieldWriter} wrote, or throws a {@link BufferException} that the codec should not catch.
 */
public final class FieldReader {
  static final String TOO_DEEP = "values are nested more than " + Buffer.MAX_DEPTH + " deep";

  final Format format;
  final ChunkReader bytes;
  private int depth;
  private @Nullable Type<?> item;

  /**
   * The offset of the item's type tag. An error reports the found type only if the tag was read.
   */
  private long itemTag;

  FieldReader(Format format, ChunkReader bytes, int depth) {
    this.format = format;
    this.bytes = bytes;
    this.depth = depth;
  }

  /**
   * {@return one value that has no count}
   *
   * @param <T> the Java type of the value
   * @param type the type of the field
   */
  public <T extends @Nullable Object> T read(Type<T> type) {
    tag(type);
    return type.read(this);
  }

  /**
   * {@return the values that follow a count, in a list that cannot be changed}
   *
   * @param <T> the Java type of a value
   * @param type the type of the values
   */
  public <T extends @Nullable Object> List<T> readAll(Type<T> type) {
    return type.readAll(this, header(type));
  }

  /**
   * {@return the values that follow a count, in a new primitive array}
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type of its elements
   */
  public <A> A readArray(PrimitiveType<?, A> type) {
    return type.readArray(this, header(type), null, 0);
  }

  <A> int readInto(PrimitiveType<?, A> type, A values, int offset) {
    long start = position();
    int count = header(type);
    int room = type.length(values) - offset;
    if (count > room) {
      throw error(
          Reason.WRONG_COUNT, start, "the item has " + count + " values, with room for " + room);
    }
    type.readArray(this, count, values, offset);
    return count;
  }

  <T extends @Nullable Object> T readOne(Type<T> type) {
    long start = position();
    int count = header(type);
    if (count != 1) {
      throw error(Reason.WRONG_COUNT, start, "the item has " + count + " values, not one");
    }
    return type.read(this);
  }

  /** Notes what is being unpacked, for errors. */
  void begin(Type<?> type) {
    item = type;
    itemTag = position() + 1 + Integer.BYTES;
  }

  /** An independent reader at the same position. */
  FieldReader fork() {
    return new FieldReader(format, bytes.fork(), depth);
  }

  /** Reads the start of an item as far as its type. */
  Type<?> nextType() {
    if (!format.described()) {
      throw error(
          Reason.UNKNOWN_TYPE, position(), "a non-described buffer does not name its types");
    }
    count();
    int id = u8();
    return format
        .registry()
        .find(id)
        .orElseThrow(() -> badId(Reason.UNKNOWN_TYPE, "a registered type", null, id));
  }

  /** Reads the count that starts an item, or a list within a record. */
  int count() {
    if (format.described()) {
      int id = u8();
      if (id != Types.INT32.id()) {
        throw badId(Reason.WRONG_TYPE, "INT32 for a count", Types.INT32, id);
      }
    }
    return size("count");
  }

  /** Reads the four bytes of a count or a length. */
  int size(String what) {
    int size = (int) unsigned(Integer.BYTES);
    if (size < 0) {
      throw error(Reason.INVALID, position() - Integer.BYTES, "a " + what + " is " + size);
    }
    return size;
  }

  void tag(Type<?> type) {
    if (format.described()) {
      int id = u8();
      if (id != type.id()) {
        throw badId(Reason.WRONG_TYPE, type.name(), type, id);
      }
    }
  }

  int u8() {
    require(1);
    return bytes.u8();
  }

  long unsigned(int width) {
    require(width);
    return bytes.unsigned(width);
  }

  /** Checks that {@code length} bytes remain. The length is taken as unsigned. */
  void require(long length) {
    if (!bytes.has(length)) {
      throw truncated(
          length == 1 ? "1 byte is needed" : Long.toUnsignedString(length) + " bytes are needed");
    }
  }

  /**
   * Checks that enough bytes remain for {@code count} values of at least {@code leastBytes} each.
   */
  void require(int count, int leastBytes) {
    long length = (long) count * leastBytes;
    if (!bytes.has(length)) {
      throw truncated("a count of " + count + " needs " + length + " bytes or more");
    }
  }

  long position() {
    return bytes.position();
  }

  int depth() {
    return depth;
  }

  void descend() {
    if (depth == Buffer.MAX_DEPTH) {
      throw error(Reason.TOO_DEEP, position(), TOO_DEEP);
    }
    depth++;
  }

  void ascend() {
    depth--;
  }

  BufferException error(Reason reason, long offset, String problem) {
    int found = item != null && format.described() && position() > itemTag ? item.id() : NONE;
    return new BufferException(message(offset, problem), reason, offset, item, found);
  }

  /** An error about the id that was just read. */
  BufferException badId(Reason reason, String wanted, @Nullable Type<?> expected, int id) {
    long offset = position() - 1;
    String found = format.registry().find(id).map(Type::name).orElse("the unknown id " + id);
    return new BufferException(
        message(offset, "expected " + wanted + ", found " + found), reason, offset, expected, id);
  }

  private BufferException truncated(String need) {
    return error(Reason.TRUNCATED, position(), need + ", with " + bytes.remaining() + " left");
  }

  private String message(long offset, String problem) {
    return "cannot unpack "
        + (item == null ? "" : item + " ")
        + "at byte "
        + offset
        + ": "
        + problem;
  }

  private int header(Type<?> type) {
    int count = count();
    tag(type);
    return count;
  }
}
