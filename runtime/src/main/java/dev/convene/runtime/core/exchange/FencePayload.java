package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.job.RankSet;
import java.util.HashMap;
import java.util.Map;

/** Where a fence's cargo gathers on its way up. */
final class FencePayload {
  private static final long LIMIT = 128L << 20;

  static final String REFUSAL =
      "a fence failed, since it may carry " + (LIMIT >> 20) + " MiB between hosts at most";

  private final Map<Integer, ExchangeMessage.Snapshot> values = new HashMap<>();
  private final Map<String, String> kvs = new HashMap<>();
  private Status status = Status.SUCCESS;
  private long weight;

  void add(ExchangeMessage.FenceData data) {
    status = data.status().isSuccess() ? status : data.status();
    weight += data.weight();
    if (weight <= LIMIT) {
      values.putAll(data.values());
      kvs.putAll(data.kvs());
    }
  }

  /**
   * Adds what this host's ranks have that the others lack, and any news of what those have cached.
   */
  void addLocal(Namespace job, RankSet ranks, boolean collect) {
    boolean reachesAll = ranks.equals(job.allRanks());
    for (RankState rankState : job.rankStates()) {
      if (ranks.contains(rankState.rank()) && rankState.needsSending(collect)) {
        ExchangeMessage.Snapshot snapshot = rankState.snapshot(reachesAll);
        values.put(rankState.rank(), snapshot);
        weight += Quota.growth(Map.of(), snapshot.values());
      }
    }
    if (reachesAll) {
      job.jobKvs()
          .takeFresh()
          .forEach(
              (key, value) -> {
                kvs.put(key, value);
                weight += Quota.weight(key) + Quota.weight(value);
              });
    }
  }

  ExchangeMessage.FenceData toData(boolean broken, long number) {
    return weight > LIMIT
        ? new ExchangeMessage.FenceData(Status.OUT_OF_RESOURCE, Map.of(), Map.of(), 0, number)
        : new ExchangeMessage.FenceData(
            broken ? Status.UNREACHABLE : status, values, kvs, weight, number);
  }
}
