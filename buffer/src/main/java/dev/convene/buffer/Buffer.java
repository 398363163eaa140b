package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.bytes.ChunkReader;
import dev.convene.buffer.bytes.ChunkWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A queue of typed items. Each pack adds one item at the end, which holds any number of values of
 * one type; each unpack takes one item from the front.
 *
 * <pre>{@code
 * byte[] bytes =
 *     new Buffer(Format.DESCRIBED)
 *         .pack(Types.STRING, "counts")
 *         .packArray(Types.INT32, new int[] {1, 2, 3})
 *         .unload();
 *
 * Buffer received = new Buffer(Format.DESCRIBED).load(bytes);
 * String name = received.unpack(Types.STRING);
 * int[] counts = received.unpackArray(Types.INT32);
 * }</pre>
 *
 * <p>A pack, unpack or peek that fails throws a {@link BufferException} and leaves the buffer as it
 * was. The bytes need not be trusted: every length is checked against those that remain before
 * anything is allocated for it.
 *
 * <p>A buffer is for one thread at a time. Everything else in this package is immutable, except a
 * {@link FieldWriter}, a {@link FieldReader} and the bytes of a byte object.
 */
public final class Buffer {
  /** How deeply buffers and values of your own types may be nested. */
  public static final int MAX_DEPTH = 64;

  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

  private final Format format;
  private final ChunkWriter tail;
  private final ChunkReader head;
  private final FieldWriter out;
  private final FieldReader in;

  /**
   * Makes an empty buffer.
   *
   * @param format its mode and settings; sender and receiver must use the same mode
   */
  public Buffer(Format format) {
    this(format, format.initialSize(), 0);
  }

  private Buffer(Format format, int initialSize, int depth) {
    this.format = format;
    tail = new ChunkWriter(initialSize, format.threshold());
    head = tail.reader();
    out = new FieldWriter(format, tail);
    in = new FieldReader(format, head, depth);
  }

  /** A buffer of the next {@code length} bytes of a reader, with no spare capacity. */
  static Buffer of(Format format, ChunkReader source, long length, int depth) {
    Buffer buffer = new Buffer(format, (int) Math.min(length, format.threshold()), depth);
    buffer.tail.bytes(source, length);
    return buffer;
  }

  /** {@return the mode and settings of this buffer} */
  public Format format() {
    return format;
  }

  /** {@return how many bytes have not been read} */
  public long remaining() {
    return head.remaining();
  }

  /** {@return whether there is anything to read} */
  public boolean hasRemaining() {
    return head.has(1);
  }

  /**
   * Adds an item of one value.
   *
   * @param <T> the Java type of the value
   * @param type a type in this buffer's registry
   * @param value the value
   * @return this buffer
   * @throws BufferException if the type is not registered, or the format cannot carry the value
   */
  public <T extends @Nullable Object> Buffer pack(Type<T> type, T value) {
    return packItem(type, () -> out.writeOne(type, value));
  }

  /**
   * Adds an item of any number of values.
   *
   * @param <T> the Java type of a value
   * @param type a type in this buffer's registry
   * @param values the values
   * @return this buffer
   * @throws BufferException if the type is not registered, or the format cannot carry a value
   */
  public <T extends @Nullable Object> Buffer packAll(Type<T> type, List<? extends T> values) {
    return packItem(type, () -> out.writeAll(type, values));
  }

  /**
   * Adds an item that holds a primitive array, without boxing.
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type of its elements
   * @param values the array
   * @return this buffer
   */
  public <A> Buffer packArray(PrimitiveType<?, A> type, A values) {
    return packArray(type, values, 0, type.length(values));
  }

  /**
   * Adds an item that holds part of a primitive array, without boxing.
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type of its elements
   * @param values the array
   * @param offset the index of the first value
   * @param count how many values
   * @return this buffer
   * @throws IndexOutOfBoundsException if the part does not lie within the array
   */
  public <A> Buffer packArray(PrimitiveType<?, A> type, A values, int offset, int count) {
    Objects.checkFromIndexSize(offset, count, type.length(values));
    return packItem(type, () -> out.writeRange(type, values, offset, count));
  }

  /**
   * Takes an item of exactly one value.
   *
   * @param <T> the Java type of the value
   * @param type the type that was packed, which only a described buffer can check
   * @return the value
   * @throws BufferException if the next item is anything else
   */
  public <T extends @Nullable Object> T unpack(Type<T> type) {
    return unpackItem(type, () -> in.readOne(type));
  }

  /**
   * Takes an item of any number of values.
   *
   * @param <T> the Java type of a value
   * @param type the type that was packed, which only a described buffer can check
   * @return the values, in a list that cannot be changed
   * @throws BufferException if the next item is anything else
   */
  public <T extends @Nullable Object> List<T> unpackAll(Type<T> type) {
    return unpackItem(type, () -> in.readAll(type));
  }

  /**
   * Takes an item as a new primitive array, without boxing.
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type that was packed, which only a described buffer can check
   * @return the values
   * @throws BufferException if the next item is anything else
   */
  public <A> A unpackArray(PrimitiveType<?, A> type) {
    return unpackItem(type, () -> in.readArray(type));
  }

  /**
   * Takes an item into a primitive array of yours. If a value is bad, those before it may have been
   * stored.
   *
   * @param <A> the type of the array, such as {@code int[]}
   * @param type the type that was packed, which only a described buffer can check
   * @param values the array
   * @param offset the index for the first value
   * @return how many values were stored
   * @throws BufferException if the next item is anything else, or has more values than fit
   * @throws IndexOutOfBoundsException if the offset does not lie within the array
   */
  public <A> int unpackInto(PrimitiveType<?, A> type, A values, int offset) {
    Objects.checkFromToIndex(offset, type.length(values), type.length(values));
    return unpackItem(type, () -> in.readInto(type, values, offset));
  }

  /**
   * {@return the type of the next item, which stays unread}
   *
   * @throws BufferException if the buffer is not described, has no next item, or does not know its
   *     type
   */
  public Type<?> peekType() {
    return in.fork().nextType();
  }

  /**
   * {@return how many values the next item claims to hold, in either mode} The item stays unread,
   * and the claim is not checked until it is unpacked.
   *
   * @throws BufferException if there is no next item
   */
  public int peekCount() {
    return in.fork().count();
  }

  /**
   * Adds a copy of packed bytes at the end. They may stop anywhere: an item that is not whole yet
   * can be unpacked once the rest has been loaded.
   *
   * @param bytes what a buffer of the same mode unloaded, in Java or in C
   * @return this buffer
   */
  public Buffer load(byte[] bytes) {
    tail.bytes(bytes, 0, bytes.length);
    return this;
  }

  /**
   * Adds all the bytes of a stream at the end, and leaves the stream open.
   *
   * @param source what a buffer of the same mode unloaded, in Java or in C
   * @return this buffer
   * @throws IOException if the stream fails; what it gave until then stays loaded
   */
  public Buffer load(InputStream source) throws IOException {
    byte[] block = new byte[1 << 14];
    for (int length = source.read(block); length >= 0; length = source.read(block)) {
      tail.bytes(block, 0, length);
    }
    return this;
  }

  /**
   * Takes the unread bytes, and leaves the buffer empty.
   *
   * @return the bytes
   * @throws IllegalStateException if they are too many for an array; unload them to a stream
   */
  public byte[] unload() {
    return drain(head);
  }

  /**
   * Moves the unread bytes to a stream, and leaves the buffer empty and the stream open.
   *
   * @param sink where they go
   * @throws IOException if the stream fails; the buffer is then as it was
   */
  public void unload(OutputStream sink) throws IOException {
    ChunkReader source = head.fork();
    source.transferTo(sink);
    head.moveTo(source);
  }

  /**
   * {@return a copy of the unread bytes, which stay unread}
   *
   * @throws IllegalStateException if they are too many for an array
   */
  public byte[] toByteArray() {
    return drain(head.fork());
  }

  /**
   * Adds the unread items of another buffer at the end.
   *
   * @param other the buffer, which stays as it is
   * @return this buffer
   * @throws IllegalArgumentException if one buffer is described and the other is not
   */
  public Buffer append(Buffer other) {
    if (other.format.described() != format.described()) {
      throw new IllegalArgumentException(
          "cannot append a " + other.format.mode() + " buffer to a " + format.mode() + " one");
    }
    other.copyTo(tail);
    return this;
  }

  /** {@return a buffer of the same format with its own copy of the unread bytes} */
  public Buffer copy() {
    return of(format, head.fork(), remaining(), in.depth());
  }

  /**
   * {@return the unread items as text for people, a line for each, with its offset} Nested buffers
   * are indented. Bytes that cannot be read as items, which is all of a non-described buffer, are
   * shown in hex. The buffer stays as it is.
   */
  public String dump() {
    return BufferDump.of(this);
  }

  /** {@return the mode, and the number of unread bytes} */
  @Override
  public String toString() {
    return format.mode() + " buffer of " + remaining() + " bytes";
  }

  FieldReader reader() {
    return in;
  }

  FieldWriter writer() {
    return out;
  }

  void copyTo(ChunkWriter target) {
    target.bytes(head.fork(), remaining());
  }

  private Buffer packItem(Type<?> type, Runnable write) {
    out.begin(type);
    if (!format.registry().contains(type)) {
      throw out.error(Reason.UNKNOWN_TYPE, unregistered(type));
    }
    ChunkReader start = tail.reader();
    try {
      write.run();
      return this;
    } catch (Throwable e) {
      tail.truncate(start);
      throw e;
    }
  }

  private <R extends @Nullable Object> R unpackItem(Type<?> type, Supplier<R> read) {
    in.begin(type);
    if (!format.registry().contains(type)) {
      throw in.error(Reason.UNKNOWN_TYPE, head.position(), unregistered(type));
    }
    ChunkReader start = head.fork();
    try {
      return read.get();
    } catch (Throwable e) {
      head.moveTo(start);
      throw e;
    }
  }

  private static String unregistered(Type<?> type) {
    return type.id() < Type.FIRST_USER_ID
        ? "this type exists only within a keyed value"
        : "this type is not in the buffer's registry; add it with Format.withRegistry";
  }

  private static byte[] drain(ChunkReader source) {
    if (source.remaining() > LARGEST_ARRAY) {
      throw new IllegalStateException(
          source.remaining()
              + " bytes are too many for an array, which holds 2 GB; unload them to a stream");
    }
    return source.bytes((int) source.remaining());
  }
}
