package dev.convene.trace.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;

/**
 * Writes JSON, at a pace fit for gigabytes. Its strings are safe within a page's script element.
 * Commas come by themselves; brackets are the caller's to balance.
 */
final class Json implements Closeable {
  private static final int LONGEST_NUMBER = 24;

  private final OutputStream out;
  private final byte[] buffer = new byte[1 << 16];
  private int at;
  private long flushed;
  private boolean follows;

  Json(OutputStream out) {
    this.out = out;
  }

  /** A string with its quotes, for those that are written many times. */
  static byte[] quoted(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || "\"\\<>&".indexOf(c) >= 0) {
        quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString().getBytes(UTF_8);
  }

  long size() {
    return flushed + at;
  }

  /** Opens an object or an array. */
  Json open(char bracket) throws IOException {
    separate().put(bracket);
    follows = false;
    return this;
  }

  Json close(char bracket) throws IOException {
    put(bracket);
    follows = true;
    return this;
  }

  /** Puts the next value on a line of its own. */
  Json line() throws IOException {
    separate().put('\n');
    follows = false;
    return this;
  }

  Json key(String name) throws IOException {
    string(name).put(':');
    follows = false;
    return this;
  }

  Json string(String text) throws IOException {
    return separate().raw(quoted(text));
  }

  Json number(long value) throws IOException {
    return separate().digits(value, 0);
  }

  Json numbers(long... values) throws IOException {
    for (long value : values) {
      number(value);
    }
    return this;
  }

  Json seconds(long nanoseconds) throws IOException {
    return separate().digits(nanoseconds, 9);
  }

  Json strings(Iterable<String> texts) throws IOException {
    open('[');
    for (String text : texts) {
      string(text);
    }
    return close(']');
  }

  /** Adds bytes as they are, with no comma. */
  Json raw(byte[] bytes) throws IOException {
    if (bytes.length > buffer.length - at) {
      flush();
    }
    if (bytes.length > buffer.length) {
      out.write(bytes);
      flushed += bytes.length;
    } else {
      System.arraycopy(bytes, 0, buffer, at, bytes.length);
      at += bytes.length;
    }
    return this;
  }

  /** Adds a number with no comma, and with a point before so many of its last digits. */
  Json digits(long value, int decimals) throws IOException {
    if (at + LONGEST_NUMBER > buffer.length) {
      flush();
    }
    if (value < 0) {
      buffer[at++] = '-';
    }
    int first = at;
    long rest = Math.abs(Math.max(value, -Long.MAX_VALUE));
    for (int place = 0; rest != 0 || place <= decimals; place++) {
      if (place == decimals && place > 0) {
        buffer[at++] = '.';
      }
      // The JIT's first tier divides longs by a slow call.
      long tenth = rest <= Integer.MAX_VALUE ? (rest * 0xcccccccdL) >>> 35 : rest / 10;
      buffer[at++] = (byte) ('0' + rest - tenth * 10);
      rest = tenth;
    }
    for (int last = at - 1; first < last; first++, last--) {
      byte digit = buffer[first];
      buffer[first] = buffer[last];
      buffer[last] = digit;
    }
    return this;
  }

  @Override
  public void close() throws IOException {
    try (out) {
      flush();
    }
  }

  private Json separate() throws IOException {
    if (follows) {
      put(',');
    }
    follows = true;
    return this;
  }

  private void put(char c) throws IOException {
    if (at == buffer.length) {
      flush();
    }
    buffer[at++] = (byte) c;
  }

  private void flush() throws IOException {
    int length = at;
    at = 0;
    out.write(buffer, 0, length);
    flushed += length;
  }
}
