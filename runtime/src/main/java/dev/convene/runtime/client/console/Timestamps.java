package dev.convene.runtime.client.console;

import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Timestamps in output and in the batch log: ISO 8601, with milliseconds. */
public final class Timestamps {
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private Timestamps() {}

  public static String now(ZoneId zone) {
    return ISO.format(OffsetDateTime.now(zone));
  }
}
