package dev.convene.buffer.bytes;

import java.util.Arrays;

/** Reads big-endian values from a range of an array, and never past its end. */
public final class ByteReader {
  private final byte[] bytes;
  private final int end;
  private int position;

  public ByteReader(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  private ByteReader(byte[] bytes, int position, int end) {
    this.bytes = bytes;
    this.position = position;
    this.end = end;
  }

  public int remaining() {
    return end - position;
  }

  public int u8() {
    return bytes[advance(1)] & 0xff;
  }

  public int i32() {
    return (int) unsigned(Integer.BYTES);
  }

  /** Reads an integer of 1 to 8 bytes, without extending its sign. */
  public long unsigned(int width) {
    int start = advance(width);
    long value = 0;
    for (int i = start; i < position; i++) {
      value = (value << 8) | (bytes[i] & 0xff);
    }
    return value;
  }

  /** Reads {@code length} bytes. The length is taken as unsigned, and checked before it is used. */
  public byte[] bytes(long length) {
    int start = advance(length);
    return Arrays.copyOfRange(bytes, start, position);
  }

  /** Takes the next {@code length} bytes as a reader of their own, without copying them. */
  public ByteReader slice(long length) {
    int start = advance(length);
    return new ByteReader(bytes, start, position);
  }

  /** Reads text up to a NUL, and consumes the NUL. */
  public String terminatedText() {
    for (int i = position; i < end; i++) {
      if (bytes[i] == 0) {
        String text = RawText.decode(bytes, position, i);
        position = i + 1;
        return text;
      }
    }
    throw malformed("a string has no end");
  }

  /** An exception whose message includes the current position. */
  public MalformedException malformed(String problem) {
    return new MalformedException(problem + " (at byte " + position + ")");
  }

  private int advance(long length) {
    if (length < 0 || length > remaining()) {
      throw malformed(
          Long.toUnsignedString(length) + " bytes are needed but " + remaining() + " remain");
    }
    int start = position;
    position += (int) length;
    return start;
  }
}
