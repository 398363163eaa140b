package dev.convene.runtime.core.pmi;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that have arrived and are not yet a whole message. It grows with them, not with their
 * claims.
 */
final class ReceiveBuffer {
  private static final byte[] EMPTY = {};

  private byte[] bytes = EMPTY;
  private int start;
  private int end;

  void add(byte[] more) {
    int size = size();
    if (size == 0) {
      bytes = more;
      start = 0;
      end = more.length;
      return;
    }
    if (more.length > bytes.length - end) {
      bytes =
          Arrays.copyOfRange(bytes, start, start + Math.max(size + more.length, size + size / 2));
      start = 0;
      end = size;
    }
    System.arraycopy(more, 0, bytes, end, more.length);
    end += more.length;
  }

  int size() {
    return end - start;
  }

  byte[] peek(int length) {
    return Arrays.copyOfRange(bytes, start, start + length);
  }

  /**
   * Removes a header and a body, and returns the body; or returns null if some is still to come.
   */
  byte @Nullable [] take(int header, int body) {
    if (size() - header < body) {
      return null;
    }
    start += header;
    byte[] taken = peek(body);
    start += body;
    if (start == end) {
      add(EMPTY);
    }
    return taken;
  }

  /** Removes a line and its newline, or returns null if the newline is still to come. */
  @Nullable String takeLine(int maxLength) {
    for (int length = 0; length < size(); length++) {
      if (bytes[start + length] == '\n') {
        return RawText.decode(requireNonNull(take(0, length + 1)), 0, length);
      }
      if (length == maxLength) {
        throw new MalformedException("a line is longer than " + maxLength + " bytes");
      }
    }
    return null;
  }
}
