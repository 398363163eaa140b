package dev.convene.buffer;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts the bits of a float or a double to and from text that C's {@code strtod} reads. */
enum FloatText {
  SINGLE(Float.SIZE, 23),
  DOUBLE(Double.SIZE, 52);

  private static final Pattern NOT_FINITE =
      Pattern.compile(
          "[+-]?(?:(inf|infinity)|nan(?:\\(0x(\\p{XDigit}{1,13})\\))?)", Pattern.CASE_INSENSITIVE);

  private final long sign;
  private final long fraction;
  private final long infinity;

  /** The fraction bits of the default quiet NaN. */
  private final long quiet;

  FloatText(int size, int fractionBits) {
    sign = 1L << (size - 1);
    fraction = (1L << fractionBits) - 1;
    infinity = (sign - 1) & ~fraction;
    quiet = 1L << (fractionBits - 1);
  }

  /** Text that preserves every bit. A NaN with a payload takes C's form {@code nan(0x...)}. */
  String exact(long bits) {
    if (isFinite(bits)) {
      return this == SINGLE
          ? Float.toString(Float.intBitsToFloat((int) bits))
          : Double.toString(Double.longBitsToDouble(bits));
    }
    long payload = bits & fraction;
    return sixPlaces(bits)
        + (payload == 0 || payload == quiet ? "" : "(0x" + Long.toHexString(payload) + ")");
  }

  /** What C's {@code %f} gives. Java's rounds the shortest decimal instead of the true value. */
  String sixPlaces(long bits) {
    String minus = (bits & sign) == 0 ? "" : "-";
    if (!isFinite(bits)) {
      return minus + ((bits & fraction) == 0 ? "inf" : "nan");
    }
    double value =
        this == SINGLE ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    return minus
        + new BigDecimal(Math.abs(value)).setScale(6, RoundingMode.HALF_EVEN).toPlainString();
  }

  /**
   * Parses both forms above, and Java's Infinity and NaN.
   *
   * @throws NumberFormatException if the text is not a number
   * @throws ArithmeticException if the number is too large
   */
  long parse(String text) {
    double quick = this == DOUBLE ? PlainDecimal.parse(text) : Double.NaN;
    if (!Double.isNaN(quick)) {
      return Double.doubleToRawLongBits(quick);
    } else if (!isDecimal(text)) {
      return parseNotFinite(text);
    }
    long bits =
        this == SINGLE
            ? Float.floatToRawIntBits(Float.parseFloat(text))
            : Double.doubleToRawLongBits(Double.parseDouble(text));
    if (!isFinite(bits)) {
      throw new ArithmeticException();
    }
    return bits;
  }

  private long parseNotFinite(String text) {
    Matcher match = NOT_FINITE.matcher(text);
    if (!match.matches()) {
      throw new NumberFormatException();
    }
    long bits = (text.startsWith("-") ? sign : 0) | infinity;
    if (match.group(1) != null) {
      return bits;
    }
    long payload = match.group(2) == null ? 0 : Long.parseLong(match.group(2), 16);
    if (payload > fraction) {
      throw new ArithmeticException();
    }
    return bits | (payload == 0 ? quiet : payload);
  }

  private boolean isFinite(long bits) {
    return (bits & infinity) != infinity;
  }

  /** Rejects text that Java's parser accepts and C's format does not, such as "1f" and " 1". */
  private static boolean isDecimal(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if ((c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E') {
        return false;
      }
    }
    return true;
  }
}
