package dev.convene.buffer.bytes;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Collects big-endian values in an array that grows. */
public final class ByteWriter {
  private byte[] bytes = new byte[64];
  private int size;

  public int size() {
    return size;
  }

  public ByteWriter u8(int value) {
    reserve(1);
    bytes[size++] = (byte) value;
    return this;
  }

  public ByteWriter i32(int value) {
    return integer(value, Integer.BYTES);
  }

  /** Writes the low {@code width} bytes of a value. */
  public ByteWriter integer(long value, int width) {
    reserve(width);
    for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
      bytes[size++] = (byte) (value >>> shift);
    }
    return this;
  }

  public ByteWriter bytes(byte[] source) {
    return bytes(source, 0, source.length);
  }

  public ByteWriter bytes(byte[] source, int from, int to) {
    reserve(to - from);
    System.arraycopy(source, from, bytes, size, to - from);
    size += to - from;
    return this;
  }

  public ByteWriter text(String text) {
    return bytes(RawText.encode(text));
  }

  public ByteWriter terminatedText(String text) {
    return text(text).u8(0);
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, size);
  }

  /** A view of the written bytes, without a copy. It is valid until the next write. */
  public ByteBuffer view() {
    return ByteBuffer.wrap(bytes, 0, size);
  }

  /** Discards the written bytes, and keeps the capacity. */
  public void clear() {
    size = 0;
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, more), bytes.length * 2));
    }
  }
}
