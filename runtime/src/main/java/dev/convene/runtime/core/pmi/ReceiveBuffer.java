package dev.convene.runtime.core.pmi;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that have arrived and are not yet a whole message. It grows with the bytes that arrive,
 * never with the length that a header claims.
 */
public final class ReceiveBuffer {
  /** A PMIx message after the handshake. */
  @SuppressWarnings("ArrayRecordComponent")
  public record PmixMessage(int tag, byte[] body) {}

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

  public int size() {
    return end - start;
  }

  public byte[] peek(int length) {
    return Arrays.copyOfRange(bytes, start, start + length);
  }

  /**
   * Removes a header and a body, and returns the body; or returns null if some is still to come.
   */
  public byte @Nullable [] take(int header, int body) {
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

  /** Removes a PMIx handshake and returns its body, or returns null if some is still to come. */
  public byte @Nullable [] takePmixHandshake() {
    return size() < Header.SIZE ? null : take(Header.SIZE, Handshake.length(peek(Header.SIZE)));
  }

  /** The length of the next PMIx message's body, or -1 if its header is still to come. */
  int nextPmixLength() {
    return size() < Header.SIZE ? -1 : Header.read(peek(Header.SIZE)).length();
  }

  /** Removes a PMIx message, or returns null if some is still to come. */
  public @Nullable PmixMessage takePmixMessage() {
    if (size() < Header.SIZE) {
      return null;
    }
    Header header = Header.read(peek(Header.SIZE));
    byte[] body = take(Header.SIZE, header.length());
    return body == null ? null : new PmixMessage(header.tag(), body);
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
