package dev.convene.comm;

import java.util.function.LongConsumer;

/**
 * Runs a check for many seeds. A failure names its seed.
 *
 * <p>The seeds start at 0, or at {@code -Dseeds.first=N}. {@code -Dseed=N} runs only that one.
 */
final class Seeds {
  private Seeds() {}

  @SuppressWarnings("SystemOut")
  static void each(int count, LongConsumer check) {
    Long only = Long.getLong("seed");
    if (only != null) {
      run(only, check);
      return;
    }
    Long drawn = Long.getLong("seeds.first");
    long first = drawn == null ? 0 : drawn;
    if (drawn != null) {
      System.out.println("seeds " + first + " to " + (first + count - 1));
    }
    for (int i = 0; i < count; i++) {
      run(first + i, check);
    }
  }

  private static void run(long seed, LongConsumer check) {
    try {
      check.accept(seed);
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError("replay with -Dseed=" + seed + ": " + e.getMessage(), e);
    }
  }
}
