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
  public static final String WANTED = "a time such as 30, 1.5s, 200ms, 10m, 2h, 1d or 1:30:00";

  /** Timers add a time to a clock in microseconds, which must not overflow. */
  private static final double MAX_MICROS = 4e18;

  private Times() {}

  /** In a class of its own, so that only a command line with such a time compiles it. */
  private static final class Syntax {
    static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)(ms|s|m|h|d|)");

    /** Open MPI's [[days:]hours:]minutes:seconds, and Slurm's days-hours:minutes:seconds. */
    static final Pattern CLOCK =
        Pattern.compile("(?:(?:(\\d{1,6})[-:])?(\\d{1,6}):)?(\\d{1,6}):(\\d{1,6})");
  }

  /** Parses a duration, rounded up to a microsecond. With no unit, it is in seconds. */
  public static Optional<Duration> parse(String text) {
    Matcher time = Syntax.TIME.matcher(text);
    if (!time.matches()) {
      return parseClock(text);
    }
    double micros =
        switch (time.group(2)) {
          case "ms" -> 1e3;
          case "m" -> 60e6;
          case "h" -> 3600e6;
          case "d" -> 86400e6;
          default -> 1e6;
        };
    double total = Math.ceil(Double.parseDouble(time.group(1)) * micros);
    return total > MAX_MICROS
        ? Optional.empty()
        : Optional.of(Duration.of((long) total, ChronoUnit.MICROS));
  }

  private static Optional<Duration> parseClock(String text) {
    Matcher clock = Syntax.CLOCK.matcher(text);
    return clock.matches()
        ? Optional.of(
            Duration.ofDays(field(clock, 1))
                .plusHours(field(clock, 2))
                .plusMinutes(field(clock, 3))
                .plusSeconds(field(clock, 4)))
        : Optional.empty();
  }

  private static int field(Matcher clock, int group) {
    String digits = clock.group(group);
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  /** Such as {@code 1.5 s}. */
  public static String format(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
