package dev.convene.runtime.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the durations that users type, and formats those in messages. */
public final class Times {
  /** What {@link #parse} takes, for an error to say. */
  public static final String WANTED = "a time such as 30, 1.5s, 200ms, 10m or 2h";

  private Times() {}

  /** In a class of its own, so that only a command line with such a time compiles it. */
  private static final class Syntax {
    static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)(ms|s|m|h|)");
  }

  /** Parses a duration, rounded up to a microsecond. With no unit, it is in seconds. */
  public static Optional<Duration> parse(String text) {
    Matcher time = Syntax.TIME.matcher(text);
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
