package dev.convene.buffer;

/**
 * Reads the usual text of a double, such as {@code -123.45678901234567}, several times as fast as
 * the JDK, which turns to big integers past 15 digits.
 */
final class PlainDecimal {
  /** So many digits fit a long, and ten to such a power is exact as a double. */
  private static final int MAX_DIGITS = 18;

  /** Far more than the relative error of the correction, which is a few roundings. */
  private static final double ERROR_BOUND = 0x1p-40;

  private PlainDecimal() {}

  /** The nearest double; NaN for text of any other form, or too near a tie to be sure. */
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

  /** Divides the part that a double holds, then adds the share of what that left over. */
  private static double divide(long dividend, double divisor) {
    double high = (double) dividend;
    double quotient = high / divisor;
    double rest = Math.fma(-quotient, divisor, high) + (double) (dividend - (long) high);
    double correction = rest / divisor;
    double value = quotient + correction * (1 - ERROR_BOUND);
    return value == quotient + correction * (1 + ERROR_BOUND) ? value : Double.NaN;
  }
}
