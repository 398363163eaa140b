package dev.convene.runtime.text;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the sizes that users type, and formats those in messages. A K is 1,024 bytes. */
public final class Sizes {
  private static final Pattern SIZE = Pattern.compile("(\\d{1,13}(?:\\.\\d+)?)(?:([kmgt])i?)?b?");

  private Sizes() {}

  /** Parses a size such as {@code 64M} or {@code 1.5GiB}. With no unit, it is in bytes. */
  public static OptionalLong parse(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      return OptionalLong.empty();
    }
    int power = size.group(2) == null ? 0 : 1 + "kmgt".indexOf(size.group(2));
    return OptionalLong.of((long) Math.scalb(Double.parseDouble(size.group(1)), 10 * power));
  }

  /** Such as {@code 1.5 GiB}, rounded down. */
  public static String format(long bytes) {
    int power = Math.clamp((Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10, 1, 4);
    BigDecimal number =
        BigDecimal.valueOf(Math.scalb((double) bytes, -10 * power)).setScale(2, RoundingMode.DOWN);
    return number.stripTrailingZeros().toPlainString() + " " + "KMGT".charAt(power - 1) + "iB";
  }
}
