package dev.convene.buffer;

/**
 * Parses a plain decimal, such as {@code -123.45678901234567}, several times as fast as the JDK,
 * which uses big integers beyond 15 digits.
 */
final class PlainDecimal {
  /** This many digits fit in a long, and ten to this power is exact as a double. */
  private static final int MAX_DIGITS = 18;

  /** A generous bound on the relative error of the correction, which is a few roundings. */
  private static final double ERROR_BOUND = 0x1p-40;

  private PlainDecimal() {}

  /**
   * Returns the nearest double. Returns NaN if the text has another form, or is too close to a
   * rounding tie; the caller then uses the JDK.
   */
  static double parse(String text) {
    boolean negative = text.startsWith("-");
    int first = negative ? 1 : 0;
    int point = text.indexOf('.');
    int end = text.length();
    if (point <= first || end - first - 1 > MAX_DIGITS) {
      return Double.NaN;
    }
    long digits = 0;
    long scale = 1;
    for (int i = first; i < end; i++) {
      int digit = text.charAt(i) - '0';
      if (digit >= 0 && digit <= 9) {
        digits = 10 * digits + digit;
        scale *= i > point ? 10 : 1;
      } else if (i != point) {
        return Double.NaN;
      }
    }
    double value = divide(digits, (double) scale);
    return negative ? -value : value;
  }

  /** Divides the dividend as rounded to a double, then corrects the quotient by the remainder. */
  private static double divide(long dividend, double divisor) {
    double high = (double) dividend;
    double quotient = high / divisor;
    double rest = Math.fma(-quotient, divisor, high) + (double) (dividend - (long) high);
    double correction = rest / divisor;
    double value = quotient + correction * (1 - ERROR_BOUND);
    return value == quotient + correction * (1 + ERROR_BOUND) ? value : Double.NaN;
  }
}
