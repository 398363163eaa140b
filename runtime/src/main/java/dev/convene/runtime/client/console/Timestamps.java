package dev.convene.runtime.client.console;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Timestamps in output and in logs: ISO 8601, with milliseconds. */
public final class Timestamps {
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private static final DateTimeFormatter CTIME =
      DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss uuuu", Locale.US);

  private Timestamps() {}

  /** The local time as Open MPI's tags have it. */
  static String ctime() {
    return CTIME.format(Instant.now().atZone(ZoneId.systemDefault()));
  }

  public static String now(ZoneId zone) {
    return of(Instant.now(), zone);
  }

  public static String of(Instant time, ZoneId zone) {
    return ISO.format(time.atZone(zone));
  }
}
