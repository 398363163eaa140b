package dev.convene.runtime.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times as users give them, and as messages do. */
public final class Times {
  /** What {@link #parse} takes, for an error to say. */
  public static final String WANTED = "a time such as 30, 1.5s, 200ms, 10m or 2h";

  private Times() {}

  /** With no unit it is seconds. It is rounded up to a microsecond. */
  public static Optional<Duration> parse(String text) {
    Matcher time = Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)(ms|s|m|h|)").matcher(text);
    if (!time.matches()) {
      return Optional.empty();
    }
    double micros =
        switch (time.group(2)) {
          case "ms" -> 1e3;
          case "m" -> 60e6;
          case "h" -> 3600e6;
          default -> 1e6;
        };
    return Optional.of(
        Duration.of(
            (long) Math.ceil(Double.parseDouble(time.group(1)) * micros), ChronoUnit.MICROS));
  }

  /** Such as {@code 1.5 s}. */
  public static String format(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
