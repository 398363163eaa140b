package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Native memory for C's structures, freed when it is no longer reachable. It is read and written as
 * a byte buffer, which unlike a segment's own accessors needs nothing linked at start-up.
 */
final class NativeMemory {
  private static final int SCRATCH_SIZE = 8192;
  private static final ThreadLocal<NativeMemory> SCRATCH =
      ThreadLocal.withInitial(() -> new NativeMemory(SCRATCH_SIZE));

  private final ByteBuffer bytes;
  private final MemorySegment segment;

  NativeMemory(int size) {
    bytes = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    segment = MemorySegment.ofBuffer(bytes);
  }

  /** This thread's buffer for the arguments of one call. The next use overwrites it. */
  static NativeMemory scratch() {
    return SCRATCH.get();
  }

  /**
   * The address of a path in the upper half of the scratch. One too long is left for Linux to
   * refuse.
   */
  static long path(String path) {
    byte[] bytes = RawText.encode(path);
    int half = SCRATCH_SIZE / 2;
    NativeMemory scratch = scratch();
    scratch.put(half, bytes, 0, Math.min(bytes.length, half));
    if (bytes.length < half) {
      scratch.putByte(half + bytes.length, 0);
    }
    return scratch.address(half);
  }

  MemorySegment segment() {
    return segment;
  }

  int size() {
    return bytes.capacity();
  }

  long address() {
    return segment.address();
  }

  long address(int offset) {
    return segment.address() + offset;
  }

  NativeMemory zero(int length) {
    return put(0, new byte[length], 0, length);
  }

  NativeMemory putByte(int offset, int value) {
    bytes.put(offset, (byte) value);
    return this;
  }

  NativeMemory putShort(int offset, int value) {
    bytes.putShort(offset, (short) value);
    return this;
  }

  NativeMemory putInt(int offset, int value) {
    bytes.putInt(offset, value);
    return this;
  }

  NativeMemory putLong(int offset, long value) {
    bytes.putLong(offset, value);
    return this;
  }

  NativeMemory put(int offset, byte[] source, int from, int length) {
    bytes.put(offset, source, from, length);
    return this;
  }

  int getByte(int offset) {
    return bytes.get(offset) & 0xff;
  }

  int getShort(int offset) {
    return bytes.getShort(offset) & 0xffff;
  }

  int getInt(int offset) {
    return bytes.getInt(offset);
  }

  long getLong(int offset) {
    return bytes.getLong(offset);
  }

  byte[] get(int offset, int length) {
    byte[] copy = new byte[length];
    bytes.get(offset, copy);
    return copy;
  }

  /** The C string at this offset. */
  String text(int offset) {
    int end = offset;
    while (bytes.get(end) != 0) {
      end++;
    }
    return RawText.decode(get(offset, end - offset));
  }
}
