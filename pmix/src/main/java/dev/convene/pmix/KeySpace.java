package dev.convene.pmix;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values of one key space: its own, and if it is the copy of a job, those of each rank. */
final class KeySpace {
  /** One value. Its rank is {@link Proc#ANY} if it is the space's own. */
  record Entry(int rank, String key, Value value) {}

  private final String name;
  private final Map<String, Value> own = new ConcurrentHashMap<>();
  private final Map<Integer, Map<String, Value>> ranks = new ConcurrentHashMap<>();

  /** For each key, the lowest rank that has it. */
  private final Map<String, Integer> lowestRanks = new ConcurrentHashMap<>();

  KeySpace(String name) {
    this.name = name;
  }

  String name() {
    return name;
  }

  void put(String key, Value value) {
    own.put(key, value);
  }

  /** Adds a value unless its rank has one under that key. */
  void add(Entry entry) {
    if (entry.rank == Proc.ANY) {
      own.putIfAbsent(entry.key, entry.value);
      return;
    }
    ranks
        .computeIfAbsent(entry.rank, rank -> new ConcurrentHashMap<>())
        .putIfAbsent(entry.key, entry.value);
    if (entry.rank != Proc.ALL) {
      lowestRanks.merge(entry.key, entry.rank, Math::min);
    }
  }

  /** A rank's value. {@link Proc#ANY} gives the space's own, or else the lowest rank's. */
  @Nullable Value get(int rank, String key) {
    if (rank != Proc.ANY) {
      return ranks.getOrDefault(rank, Map.of()).get(key);
    }
    Value value = own.get(key);
    Integer lowest = value == null ? lowestRanks.get(key) : null;
    return lowest == null ? value : get(lowest, key);
  }

  List<String> keys() {
    return Stream.concat(own.keySet().stream(), lowestRanks.keySet().stream())
        .sorted()
        .distinct()
        .toList();
  }

  /** By rank, and then by key. */
  List<Entry> entries() {
    List<Entry> all = new ArrayList<>();
    own.forEach((key, value) -> all.add(new Entry(Proc.ANY, key, value)));
    ranks.forEach((rank, map) -> map.forEach((key, value) -> all.add(new Entry(rank, key, value))));
    all.sort(Comparator.comparingInt(Entry::rank).thenComparing(Entry::key));
    return all;
  }
}
