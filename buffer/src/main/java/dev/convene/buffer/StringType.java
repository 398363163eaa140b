package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.bytes.RawText;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The type STRING: C strings, which may be null and need not be valid UTF-8. */
final class StringType extends Type<@Nullable String> {
  private static final int EXCERPT = 40;

  StringType(int id, String name) {
    super(id, name, true);
  }

  /** Writes a length that counts the final NUL, the bytes, and that NUL; or 0 for null. */
  @Override
  void write(FieldWriter out, @Nullable String text) {
    if (text == null) {
      out.bytes.i32(0);
    } else if (!out.bytes.tryAscii(text)) {
      writeAnyText(out, text);
    }
  }

  @Override
  @Nullable String read(FieldReader in) {
    String ascii = in.bytes.tryAscii();
    return ascii != null ? ascii : readAnyText(in);
  }

  /** The order of {@code strcmp}. */
  @Override
  public int compare(@Nullable String first, @Nullable String second) {
    return Arrays.compareUnsigned(
        first == null ? null : RawText.encode(first),
        second == null ? null : RawText.encode(second));
  }

  @Override
  public String print(@Nullable String text) {
    return text == null ? "null" : quote(text);
  }

  /** The start of a string, for an error. */
  static String excerpt(String text) {
    return text.length() <= EXCERPT ? quote(text) : quote(text.substring(0, EXCERPT)) + "...";
  }

  private static String quote(String text) {
    return '"' + RawText.printable(text.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
  }

  private static void writeAnyText(FieldWriter out, String text) {
    if (text.indexOf(0) >= 0) {
      throw out.error(
          Reason.INVALID, excerpt(text) + " holds a NUL, where C would end it; use BYTE_OBJECT");
    } else if (hasLoneSurrogate(text)) {
      throw out.error(Reason.INVALID, "a string holds half a surrogate pair, which UTF-8 cannot");
    }
    byte[] encoded = RawText.encode(text);
    out.bytes.i32(encoded.length + 1);
    out.bytes.bytes(encoded, 0, encoded.length);
    out.bytes.u8(0);
  }

  private static @Nullable String readAnyText(FieldReader in) {
    int length = in.size("length");
    if (length == 0) {
      return null;
    }
    in.require(length);
    long start = in.position();
    String text = RawText.decode(in.bytes.bytes(length - 1));
    if (in.u8() != 0) {
      throw in.error(Reason.INVALID, in.position() - 1, "a string does not end in NUL");
    } else if (text.indexOf(0) >= 0) {
      throw in.error(Reason.INVALID, start, "a string has a NUL before its end");
    }
    return text;
  }

  private static boolean hasLoneSurrogate(String text) {
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE && !RawText.isStrayByte(c)) {
        return true;
      }
      i += Character.charCount(c);
    }
    return false;
  }
}
