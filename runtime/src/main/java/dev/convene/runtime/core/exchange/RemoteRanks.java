package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What this host knows of a job's ranks on other hosts: what fences have collected, and what has
 * been fetched on demand. However many gets wait for a rank, one fetch is under way.
 */
final class RemoteRanks {
  private static final Snapshot UNKNOWN =
      new Snapshot(0, Map.of(), Set.of(), false, true, false, false);

  private final Namespace job;
  private final Map<Integer, Snapshot> fetched = new HashMap<>();
  private final BitSet asked = new BitSet();
  private Map<Integer, Snapshot> collected = Map.of();

  RemoteRanks(Namespace job) {
    this.job = job;
  }

  /** The ranks of which anything is known. */
  IntStream known() {
    return Stream.concat(collected.keySet().stream(), fetched.keySet().stream())
        .mapToInt(rank -> rank);
  }

  /** Asks for a rank's next values. */
  void await(int rank) {
    if (!asked.get(rank)) {
      asked.set(rank);
      fetch(rank, latest(rank).version());
    }
  }

  /** Asks for a rank's current values, even if they are not newer. */
  void refresh(int rank) {
    fetch(rank, -1);
  }

  void received(int rank, Snapshot snapshot) {
    asked.clear(rank);
    fetched.put(rank, snapshot);
    job.gets().snapshotArrived(rank);
  }

  void collect(Map<Integer, Snapshot> values) {
    if (collected.isEmpty()) {
      collected = values;
    } else if (!values.isEmpty()) {
      collected = new HashMap<>(collected);
      collected.putAll(values);
    }
    job.gets().settle(Proc.ANY);
  }

  private void fetch(int rank, int known) {
    int node = job.placement().nodeOf(rank);
    job.exchange().router().send(node, new ExchangeMessage.Fetch(job.name(), rank, known));
  }

  Snapshot latest(int rank) {
    Snapshot one = fetched.getOrDefault(rank, UNKNOWN);
    Snapshot other = collected.getOrDefault(rank, UNKNOWN);
    return one.version() >= other.version() ? one : other;
  }
}
