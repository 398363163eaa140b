package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What this host knows of a job's ranks on other hosts: what fences have collected, and what has
 * been fetched on demand. However many gets wait for a rank, one fetch is under way.
 */
final class RemoteRanks {
  private static final Snapshot UNKNOWN =
      new Snapshot(0, Map.of(), Set.of(), false, true, false, false);

  private final Namespace job;

  private final BitSet asked = new BitSet();
  private final BitSet known = new BitSet();

  /** By rank. A job that exchanges nothing between hosts has none. */
  private Snapshot[] snapshots = {};

  RemoteRanks(Namespace job) {
    this.job = job;
  }

  /** The ranks of which anything is known. */
  IntStream known() {
    return known.stream();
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
    if (job.memory().tryTake(Quota.weight(snapshot))) {
      keep(rank, snapshot);
      job.gets().snapshotArrived(rank);
    } else {
      job.notice("cannot fetch the values of rank " + rank + ": " + job.exchange().shortage());
      job.gets().fail(rank, Status.OUT_OF_RESOURCE);
    }
  }

  /** Takes what a fence has brought. The budget has had room for it on its way here. */
  void collect(List<FenceData> pieces) {
    for (FenceData piece : pieces) {
      long kvs = 0;
      for (Map.Entry<String, String> entry : piece.kvs().entrySet()) {
        kvs += Quota.weight(entry.getKey()) + Quota.weight(entry.getValue());
      }
      job.memory().take(piece.weight() - kvs);
      piece.values().forEach(this::keep);
    }
    job.gets().settle(Proc.ANY);
  }

  /** Keeps the newer of a rank's two snapshots, and gives back the memory of the other. */
  private void keep(int rank, Snapshot snapshot) {
    if (snapshots.length == 0) {
      snapshots = new Snapshot[job.size()];
    }
    boolean isNewer = snapshot.version() >= latest(rank).version();
    if (known.get(rank)) {
      job.memory().give(Quota.weight(isNewer ? snapshots[rank] : snapshot));
    }
    if (isNewer) {
      snapshots[rank] = snapshot;
      known.set(rank);
    }
  }

  private void fetch(int rank, int version) {
    int node = job.placement().nodeOf(rank);
    job.exchange().router().send(node, new ExchangeMessage.Fetch(job.name(), rank, version));
  }

  Snapshot latest(int rank) {
    return known.get(rank) ? snapshots[rank] : UNKNOWN;
  }
}
