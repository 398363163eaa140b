package dev.convene.runtime.console;

import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Times as output shows them. */
public final class Stamps {
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private Stamps() {}

  public static String spell(OffsetDateTime time) {
    return ISO.format(time);
  }
}
