package dev.convene.runtime.client.console;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Timestamps in output and in logs: ISO 8601, with milliseconds. */
public final class Timestamps {
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private Timestamps() {}

  public static String now(ZoneId zone) {
    return of(Instant.now(), zone);
  }

  public static String of(Instant time, ZoneId zone) {
    return ISO.format(time.atZone(zone));
  }
}
