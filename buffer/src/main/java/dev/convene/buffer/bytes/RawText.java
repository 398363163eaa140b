package dev.convene.buffer.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.HexFormat;

/**
 * Converts between bytes and strings without loss. Arguments, variables, paths and C strings are
 * bytes, and need not be valid UTF-8. Each stray (invalid) byte is decoded to one of the lone
 * surrogates U+DC80 to U+DCFF, which valid UTF-8 never yields, and is encoded as that byte again.
 */
public final class RawText {
  private static final int ESCAPE = 0xdc00;
  private static final int MAX_QUOTED = 300;

  private RawText() {}

  public static String decode(byte[] bytes) {
    return decode(bytes, 0, bytes.length);
  }

  public static String decode(byte[] bytes, int from, int to) {
    String plain = new String(bytes, from, to - from, UTF_8);
    if (plain.indexOf(0xfffd) < 0) {
      return plain;
    }
    var decoder = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes, from, to - from);
    CharBuffer out = CharBuffer.allocate(to - from);
    while (decoder.decode(in, out, true).isError()) {
      out.put((char) (ESCAPE | (in.get() & 0xff)));
    }
    return out.flip().toString();
  }

  public static byte[] encode(String text) {
    byte[] plain = text.getBytes(UTF_8);
    if (new String(plain, ISO_8859_1).equals(text)) {
      // The text is ASCII. This test is faster than the loop below.
      return plain;
    }
    ByteWriter out = null;
    int plainFrom = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (Character.isHighSurrogate(c)) {
        i++;
      } else if (isStrayByte(c)) {
        out = out == null ? new ByteWriter() : out;
        out.bytes(text.substring(plainFrom, i).getBytes(UTF_8)).u8(c);
        plainFrom = i + 1;
      }
    }
    byte[] rest = text.substring(plainFrom).getBytes(UTF_8);
    return out == null ? rest : out.bytes(rest).toArray();
  }

  /**
   * The text on one line and safe for a terminal, with control codes and stray bytes spelled out.
   */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      i += Character.charCount(c);
      if (isStrayByte(c) || (Character.isISOControl(c) && c != '\t')) {
        out.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
      } else {
        out.appendCodePoint(c);
      }
    }
    return out.toString();
  }

  /** The text as an error quotes it: printable, between quotes, and cut short if it is long. */
  public static String quoted(String text) {
    return "'"
        + printable(text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text)
        + "'";
  }

  /** Whether a code point of decoded text stands for a byte that was not valid UTF-8. */
  public static boolean isStrayByte(int codePoint) {
    return codePoint >= ESCAPE + 0x80 && codePoint <= ESCAPE + 0xff;
  }
}
