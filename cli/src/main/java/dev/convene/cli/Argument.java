package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An option's value as it was typed.
 *
 * @param flag how the user spelled the option, for errors to quote
 */
record Argument(String flag, String text) {
  int count() throws JobException {
    try {
      int count = Integer.parseInt(text);
      if (count > 0) {
        return count;
      }
    } catch (NumberFormatException expected) {
      // It gets the same answer as a number out of range.
    }
    throw needs("a whole number from 1 to " + Integer.MAX_VALUE);
  }

  Duration time() throws JobException {
    Matcher time = Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)(ms|s|m|h|)").matcher(text);
    if (!time.matches()) {
      throw needs("a time such as 30, 1.5s, 200ms, 10m or 2h");
    }
    int unit =
        switch (time.group(2)) {
          case "ms" -> 1;
          case "m" -> 60_000;
          case "h" -> 3_600_000;
          default -> 1000;
        };
    return Duration.ofMillis((long) Math.ceil(Double.parseDouble(time.group(1)) * unit));
  }

  JobException needs(String what) {
    return new JobException(flag + " needs " + what + ", not '" + RawText.printable(text) + "'");
  }
}
