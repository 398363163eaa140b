package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import dev.convene.runtime.job.RankSet;
import java.util.HashMap;
import java.util.Map;

/** The data that one Node gathers for a fence, from its children and its own ranks. */
final class FencePayload {
  private static final long LIMIT = 128L << 20;

  static final String REFUSAL =
      "a fence failed, since it may carry " + (LIMIT >> 20) + " MiB between hosts at most";

  private final Map<Integer, Snapshot> values = new HashMap<>();
  private final Map<String, String> kvs = new HashMap<>();
  private Status status = Status.SUCCESS;
  private long weight;

  void add(FenceData data) {
    status = data.status().isSuccess() ? status : data.status();
    weight += data.weight();
    if (weight <= LIMIT) {
      values.putAll(data.values());
      kvs.putAll(data.kvs());
    }
  }

  /**
   * Adds the values of local ranks that the fence collects, and newer versions of those that other
   * hosts have cached.
   */
  void addLocal(Namespace job, RankSet ranks, boolean collect) {
    boolean reachesAll = ranks.equals(job.allRanks());
    for (RankState rankState : job.rankStates()) {
      if (ranks.contains(rankState.rank()) && rankState.needsSending(collect)) {
        Snapshot snapshot = rankState.snapshot(reachesAll);
        values.put(rankState.rank(), snapshot);
        weight += Quota.growth(Map.of(), snapshot.visible());
      }
    }
    if (reachesAll) {
      for (Map.Entry<String, String> entry : job.jobKvs().takeFresh().entrySet()) {
        kvs.put(entry.getKey(), entry.getValue());
        weight += Quota.weight(entry.getKey()) + Quota.weight(entry.getValue());
      }
    }
  }

  FenceData toData(boolean broken, long number) {
    return weight > LIMIT
        ? new FenceData(Status.OUT_OF_RESOURCE, Map.of(), Map.of(), 0, number)
        : new FenceData(broken ? Status.UNREACHABLE : status, values, kvs, weight, number);
  }
}
