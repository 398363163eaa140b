package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.ExchangeMessage;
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
  private static final ExchangeMessage.Snapshot UNKNOWN =
      new ExchangeMessage.Snapshot(0, Map.of(), Set.of(), false, true, false, false);

  private final Namespace job;
  private final Map<Integer, ExchangeMessage.Snapshot> fetched = new HashMap<>();
  private final BitSet asked = new BitSet();
  private Map<Integer, ExchangeMessage.Snapshot> collected = Map.of();

  RemoteRanks(Namespace job) {
    this.job = job;
  }

  RankValues valuesOf(int rank) {
    return new RemoteValues(latest(rank));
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

  /** Asks how a rank stands now. */
  void refresh(int rank) {
    fetch(rank, -1);
  }

  void received(int rank, ExchangeMessage.Snapshot snapshot) {
    asked.clear(rank);
    fetched.put(rank, snapshot);
    job.gets().snapshotArrived(rank);
  }

  void collect(Map<Integer, ExchangeMessage.Snapshot> values) {
    if (collected.isEmpty()) {
      collected = values;
    } else if (!values.isEmpty()) {
      collected = new HashMap<>(collected);
      collected.putAll(values);
    }
    job.gets().settle(Proc.ANY);
  }

  private void fetch(int rank, int known) {
    job.exchange()
        .router()
        .send(job.placement().nodeOf(rank), new ExchangeMessage.Fetch(job.name(), rank, known));
  }

  private ExchangeMessage.Snapshot latest(int rank) {
    ExchangeMessage.Snapshot one = fetched.getOrDefault(rank, UNKNOWN);
    ExchangeMessage.Snapshot other = collected.getOrDefault(rank, UNKNOWN);
    return one.version() >= other.version() ? one : other;
  }

  private record RemoteValues(ExchangeMessage.Snapshot snapshot) implements RankValues {
    @Override
    public Map<String, Value> visible() {
      return snapshot.values();
    }

    @Override
    public boolean hasCommitted(String key) {
      return key.isEmpty()
          ? snapshot.committed()
          : snapshot.values().containsKey(key) || snapshot.hidden().contains(key);
    }

    @Override
    public boolean seemsDone() {
      return snapshot.seemsDone();
    }

    @Override
    public boolean hasJoined() {
      return snapshot.joined();
    }

    @Override
    public boolean hasEnded() {
      return snapshot.ended();
    }
  }
}
