package dev.convene.runtime.job;

import java.util.Locale;

/** The two streams that a rank writes to. */
public enum StreamName {
  STDOUT,
  STDERR;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
