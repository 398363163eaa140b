package dev.convene.runtime.client.console;

import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Timestamps in output and in the batch log: ISO 8601, with milliseconds. */
public final class Timestamps {
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private Timestamps() {}

  public static String format(OffsetDateTime time) {
    return ISO.format(time);
  }
}
