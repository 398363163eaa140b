package dev.convene.runtime.text;

import java.math.BigDecimal;
import java.time.Duration;

/** Times as messages give them. */
public final class Times {
  private Times() {}

  /** Such as {@code 1.5 s}. */
  public static String spell(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
