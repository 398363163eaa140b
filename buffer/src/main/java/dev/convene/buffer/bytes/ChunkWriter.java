package dev.convene.buffer.bytes;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Collects big-endian values without a bound on their size. One array doubles up to a threshold;
 * past it, arrays of that size are chained on, and nothing is copied again.
 */
public final class ChunkWriter {
  private final int threshold;
  private Chunk last;

  public ChunkWriter(int initialSize, int threshold) {
    this.threshold = threshold;
    this.last = new Chunk(0, initialSize);
  }

  /** A reader of all that is written from now on. */
  public ChunkReader reader() {
    return new ChunkReader(this, last, last.used);
  }

  public long size() {
    return last.offset + last.used;
  }

  public void u8(int value) {
    if (last.used == last.bytes.length) {
      grow(1);
    }
    Chunk chunk = last;
    chunk.bytes[chunk.used++] = (byte) value;
  }

  public void i32(int value) {
    integer(value, Integer.BYTES);
  }

  /** Writes the low {@code width} bytes of a value. */
  public void integer(long value, int width) {
    Chunk chunk = last;
    if (chunk.bytes.length - chunk.used >= Long.BYTES) {
      // One 8-byte store serves every width. The extra bytes land in space that is still unused.
      Chunk.LONG.set(chunk.bytes, chunk.used, value << (Long.SIZE - 8 * width));
      chunk.used += width;
    } else {
      for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
        u8((int) (value >>> shift));
      }
    }
  }

  public void bytes(byte[] source, int from, int to) {
    while (from < to) {
      Chunk chunk = withRoom(to - from);
      int length = Math.min(to - from, chunk.bytes.length - chunk.used);
      System.arraycopy(source, from, chunk.bytes, chunk.used, length);
      chunk.used += length;
      from += length;
    }
  }

  /**
   * Writes a 4-byte length, the text and a NUL, if the text is ASCII without a NUL and the last
   * array has room. Otherwise it writes nothing and gives false.
   */
  @SuppressWarnings("deprecation") // This getBytes is right for ASCII, and makes no array.
  public boolean tryAscii(String text) {
    Chunk chunk = last;
    byte[] bytes = chunk.bytes;
    int length = text.length();
    int start = chunk.used + Integer.BYTES;
    if (length >= bytes.length - start) {
      return false;
    }
    // The JIT removes this loop for a Latin-1 string.
    for (int i = 0; i < length; i++) {
      if (text.charAt(i) > 0xff) {
        return false;
      }
    }
    text.getBytes(0, length, bytes, start);
    if (!chunk.isAscii(start, length)) {
      return false;
    }
    bytes[start + length] = 0;
    Chunk.INT.set(bytes, chunk.used, length + 1);
    chunk.used = start + length + 1;
    return true;
  }

  /** Moves {@code length} bytes here from a reader. */
  public void bytes(ChunkReader source, long length) {
    while (length > 0) {
      ByteBuffer run = source.take(length, 1);
      bytes(source.chunk.bytes, run.position(), run.limit());
      length -= run.remaining();
    }
  }

  /**
   * Reserves space for as many of {@code count} values as fit in one array, for the caller to fill.
   * The result is empty if the next value would straddle two arrays.
   */
  public ByteBuffer take(int count, int width) {
    Chunk chunk = withRoom((long) count * width);
    int length = Math.min(count, (chunk.bytes.length - chunk.used) / width) * width;
    chunk.used += length;
    return ByteBuffer.wrap(chunk.bytes, chunk.used - length, length);
  }

  /** Forgets what was written since {@code mark} was made by {@link #reader}. */
  public void truncate(ChunkReader mark) {
    last = mark.chunk;
    last.used = mark.index;
    last.next = null;
  }

  /** The last chunk, with room for a byte, and for {@code wanted} if doubling can make it. */
  private Chunk withRoom(long wanted) {
    if (wanted > last.bytes.length - last.used) {
      grow(wanted);
    }
    return last;
  }

  private void grow(long wanted) {
    if (last.bytes.length < threshold) {
      long capacity = Math.max(last.bytes.length, 1);
      while (capacity < last.used + wanted) {
        capacity *= 2;
      }
      last.bytes = Arrays.copyOf(last.bytes, (int) Math.min(capacity, threshold));
    } else if (last.used == last.bytes.length) {
      Chunk next = new Chunk(size(), threshold);
      last.next = next;
      last = next;
    }
  }
}
