package dev.convene.buffer.bytes;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the big-endian values that a {@link ChunkWriter} has written, and never past its end. */
public final class ChunkReader {
  private final ChunkWriter writer;
  Chunk chunk;
  int index;

  ChunkReader(ChunkWriter writer, Chunk chunk, int index) {
    this.writer = writer;
    this.chunk = chunk;
    this.index = index;
  }

  /** A second reader at the same position. */
  public ChunkReader fork() {
    return new ChunkReader(writer, chunk, index);
  }

  /** Moves to the position of another reader of the same writer. */
  public void moveTo(ChunkReader other) {
    chunk = other.chunk;
    index = other.index;
  }

  public long position() {
    return chunk.offset + index;
  }

  public long remaining() {
    return writer.size() - position();
  }

  /** Whether {@code length} more bytes can be read. The length is taken as unsigned. */
  public boolean has(long length) {
    return length >= 0 && (length <= chunk.used - index || length <= remaining());
  }

  public int u8() {
    if (index == chunk.used) {
      nextChunk();
    }
    return chunk.bytes[index++] & 0xff;
  }

  /** Reads an integer of 1 to 8 bytes, without extending its sign. */
  public long unsigned(int width) {
    if (chunk.used - index >= Long.BYTES) {
      long value = (long) Chunk.LONG.get(chunk.bytes, index) >>> (Long.SIZE - 8 * width);
      index += width;
      return value;
    }
    long value = 0;
    for (int i = 0; i < width; i++) {
      value = (value << 8) | u8();
    }
    return value;
  }

  public byte[] bytes(int length) {
    if (length <= chunk.used - index) {
      index += length;
      return Arrays.copyOfRange(chunk.bytes, index - length, index);
    }
    require(length);
    ByteBuffer copy = ByteBuffer.allocate(length);
    while (copy.hasRemaining()) {
      copy.put(take(copy.remaining(), 1));
    }
    return copy.array();
  }

  /** Moves all that remains to a stream. */
  public void transferTo(OutputStream sink) throws IOException {
    while (has(1)) {
      int length = take(remaining(), 1).remaining();
      sink.write(chunk.bytes, index - length, length);
    }
  }

  /**
   * Reads a string as {@link ChunkWriter#tryAscii} writes it. For any other bytes, it reads nothing
   * and returns null.
   */
  @SuppressWarnings(
      "deprecation") // This constructor is right for ASCII, and small enough to inline.
  public @Nullable String tryAscii() {
    byte[] bytes = chunk.bytes;
    int start = index + Integer.BYTES;
    if (start >= chunk.used) {
      return null;
    }
    int length = (int) Chunk.INT.get(bytes, index) - 1;
    if (length < 0 || length >= chunk.used - start || bytes[start + length] != 0) {
      return null;
    }
    if (!chunk.isAscii(start, length)) {
      return null;
    }
    index = start + length + 1;
    return new String(bytes, 0, start, length);
  }

  /**
   * Takes as many of {@code count} values as lie in one array, without copying them. The result is
   * empty if the next value straddles two.
   */
  public ByteBuffer take(long count, int width) {
    if (index == chunk.used) {
      nextChunk();
    }
    int length = (int) Math.min(count, (chunk.used - index) / width) * width;
    index += length;
    return ByteBuffer.wrap(chunk.bytes, index - length, length);
  }

  private void nextChunk() {
    require(1);
    chunk = requireNonNull(chunk.next);
    index = 0;
  }

  private void require(long length) {
    if (!has(length)) {
      throw new MalformedException(length + " bytes are needed but " + remaining() + " remain");
    }
  }
}
