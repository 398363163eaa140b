package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.message.Note;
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
final class Mirror {
  private static final Note.Snapshot UNKNOWN =
      new Note.Snapshot(0, Map.of(), Set.of(), false, true, false, false);

  private final Namespace job;
  private final Map<Integer, Note.Snapshot> fetched = new HashMap<>();
  private final BitSet asked = new BitSet();
  private Map<Integer, Note.Snapshot> collected = Map.of();

  Mirror(Namespace job) {
    this.job = job;
  }

  Owner owner(int rank) {
    return new Distant(latest(rank));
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

  void received(int rank, Note.Snapshot snapshot) {
    asked.clear(rank);
    fetched.put(rank, snapshot);
    job.gets().heardOf(rank);
  }

  void collect(Map<Integer, Note.Snapshot> values) {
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
        .post()
        .send(job.placement().nodeOf(rank), new Note.Fetch(job.name(), rank, known));
  }

  private Note.Snapshot latest(int rank) {
    Note.Snapshot one = fetched.getOrDefault(rank, UNKNOWN);
    Note.Snapshot other = collected.getOrDefault(rank, UNKNOWN);
    return one.version() >= other.version() ? one : other;
  }

  private record Distant(Note.Snapshot snapshot) implements Owner {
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
