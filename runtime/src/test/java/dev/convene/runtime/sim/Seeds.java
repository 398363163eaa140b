package dev.convene.runtime.sim;

import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/** Runs a check for many seeds, or with {@code -Dseed=N} for that one. A failure names its seed. */
public final class Seeds {
  private Seeds() {}

  public static void each(int count, LongConsumer check) {
    Long only = Long.getLong("seed");
    for (long seed : only == null ? LongStream.range(0, count).toArray() : new long[] {only}) {
      try {
        check.accept(seed);
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("replay with -Dseed=" + seed, e);
      }
    }
  }
}
