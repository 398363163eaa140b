package dev.convene.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.bytes.RawText;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** C strings, which may be null and need not be valid UTF-8. */
final class StringCodec implements Codec<@Nullable String> {
  private static final int EXCERPT = 40;

  @Override
  public void write(FieldWriter out, @Nullable String text) {
    if (text == null) {
      out.bytes.i32(0);
    } else {
      out.terminated(isPlain(text) ? text.getBytes(UTF_8) : encodeChecked(out, text));
    }
  }

  @Override
  public @Nullable String read(FieldReader in) {
    return in.terminated();
  }

  @Override
  public @Nullable String copy(@Nullable String text) {
    return text;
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

  private static boolean isPlain(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == 0 || Character.isSurrogate(c)) {
        return false;
      }
    }
    return true;
  }

  private static byte[] encodeChecked(FieldWriter out, String text) {
    if (text.indexOf(0) >= 0) {
      throw out.error(
          Reason.INVALID, excerpt(text) + " holds a NUL, where C would end it; use BYTE_OBJECT");
    } else if (text.codePoints().anyMatch(StringCodec::isHalfPair)) {
      throw out.error(Reason.INVALID, "a string holds half a surrogate pair, which UTF-8 cannot");
    }
    return RawText.encode(text);
  }

  private static boolean isHalfPair(int codePoint) {
    return Character.getType(codePoint) == Character.SURROGATE && !RawText.isStrayByte(codePoint);
  }
}
