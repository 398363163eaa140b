package dev.convene.benchmarks.spawn;

import dev.convene.pmix.KeySpaces;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Value;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * A rank that times gets from key spaces of two sizes. Asking for the same 100 keys shows the cost
 * of the size itself. Asking for any key adds the processor's cache misses, which a plain {@code
 * HashMap} pays too.
 */
public final class CachedGets {
  private static final int GETS = 2_000_000;
  private static final int ROUNDS = 9;

  private CachedGets() {}

  public static void main(String[] arguments) {
    System.out.printf(
        "%10s %14s %10s %20s%n", "keys", "100 of them", "any key", "any key, HashMap");
    try (Pmix pmix = Pmix.connect()) {
      measure(pmix.spaces(), 100);
      measure(pmix.spaces(), 1_000_000);
    }
  }

  private static void measure(KeySpaces spaces, int size) {
    String space = spaces.create();
    Map<String, Value> plain = new HashMap<>();
    String[] keys = IntStream.range(0, size).mapToObj("key-%07d"::formatted).toArray(String[]::new);
    for (int i = 0; i < size; i++) {
      spaces.put(space, keys[i], Value.of(i));
      plain.put(keys[i], Value.of(i));
    }
    Function<String, Value> cached = key -> spaces.get(space, key).orElseThrow();
    System.out.printf(
        "%,10d %11.1f ns %7.1f ns %17.1f ns%n",
        size,
        median(cached, keys, 100),
        median(cached, keys, size),
        median(key -> Objects.requireNonNull(plain.get(key)), keys, size));
    spaces.destroy(space);
  }

  /** The nanoseconds of a get of one of so many keys, which are spread over the whole space. */
  private static double median(Function<String, Value> get, String[] keys, int among) {
    int[] order = new Random(1).ints(GETS, 0, among).map(n -> n * (keys.length / among)).toArray();
    return DoubleStream.generate(() -> round(get, keys, order))
        .limit(ROUNDS)
        .sorted()
        .toArray()[ROUNDS / 2];
  }

  private static double round(Function<String, Value> get, String[] keys, int[] order) {
    long start = System.nanoTime();
    for (int number : order) {
      if (get.apply(keys[number]).asInt() != number) {
        throw new IllegalStateException(keys[number] + " has the wrong value");
      }
    }
    return (double) (System.nanoTime() - start) / order.length;
  }
}
