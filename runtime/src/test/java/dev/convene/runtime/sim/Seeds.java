package dev.convene.runtime.sim;

import java.util.function.LongConsumer;

/**
 * Runs a check for many seeds. A failure names its seed, and {@code -Dseed=N} replays that one
 * alone. The seeds start at 0, or at {@code -Dseeds.first=N}.
 */
public final class Seeds {
  private Seeds() {}

  public static void each(int count, LongConsumer check) {
    Long only = Long.getLong("seed");
    long first = only != null ? only : Long.getLong("seeds.first", 0);
    if (only == null && Long.getLong("seeds.first") != null) {
      System.out.println("seeds " + first + " to " + (first + count - 1));
    }
    for (int i = 0; i < (only == null ? count : 1); i++) {
      try {
        check.accept(first + i);
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("replay with -Dseed=" + (first + i), e);
      }
    }
  }
}
