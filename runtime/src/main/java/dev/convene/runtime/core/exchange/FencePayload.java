package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The data of a fence on one Node: what it gathers from its children and its own ranks, or what the
 * release brings. It is kept and sent in pieces, so that no message is large. If it passes the
 * limit or the memory budget, it is dropped and the fence fails.
 */
final class FencePayload {
  static final long LIMIT = 1L << 30;
  private static final int PIECE = 1 << 20;

  private final MemoryBudget.Account memory;
  private final String shortage;
  private final Consumer<String> notices;
  private final List<FenceData> pieces = new ArrayList<>();
  private Status status = Status.SUCCESS;
  private long weight;

  // The piece that is being filled.
  private Map<Integer, Snapshot> values = new HashMap<>();
  private Map<String, String> kvs = new HashMap<>();
  private long openWeight;

  FencePayload(MemoryBudget.Account memory, String shortage, Consumer<String> notices) {
    this.memory = memory;
    this.shortage = shortage;
    this.notices = notices;
  }

  FencePayload(Namespace job) {
    this(job.memory(), job.exchange().shortage(), job::notice);
  }

  boolean isOf(Namespace job) {
    return memory.equals(job.memory());
  }

  void add(FenceData data) {
    status = data.status().isSuccess() || isRefused() ? status : data.status();
    if (!makeRoom(data.weight())) {
      return;
    } else if (data.weight() >= PIECE / 2) {
      pieces.add(data);
    } else {
      values.putAll(data.values());
      kvs.putAll(data.kvs());
      filled(data.weight());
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
        long size = Quota.weight(snapshot);
        if (makeRoom(size)) {
          // A large snapshot gets a piece to itself, so that the piece fits a link's frame.
          closePiece(size >= PIECE);
          values.put(rankState.rank(), snapshot);
          filled(size);
        }
      }
    }
    for (Map.Entry<String, String> entry : job.jobKvs().outgoing().entrySet()) {
      long size = Quota.weight(entry.getKey()) + Quota.weight(entry.getValue());
      if (makeRoom(size)) {
        kvs.put(entry.getKey(), entry.getValue());
        filled(size);
      }
    }
  }

  /**
   * Takes the pieces out, and gives their memory back to the budget. There is at least one, and the
   * last has the fence's status and this number.
   */
  List<FenceData> take(boolean broken, long number) {
    List<FenceData> all = new ArrayList<>(pieces);
    Status outcome = broken && !isRefused() ? Status.UNREACHABLE : status;
    all.add(new FenceData(outcome, values, kvs, openWeight, number));
    clear();
    return all;
  }

  void clear() {
    memory.give(weight);
    weight = 0;
    pieces.clear();
    openPiece();
  }

  private boolean isRefused() {
    return status.code() == Status.OUT_OF_RESOURCE.code();
  }

  private boolean makeRoom(long size) {
    boolean overLimit = weight + size > LIMIT;
    if (!isRefused() && !overLimit && memory.tryTake(size)) {
      weight += size;
      return true;
    } else if (!isRefused()) {
      status = Status.OUT_OF_RESOURCE;
      String limit = "it may carry " + (LIMIT >> 20) + " MiB between hosts at most";
      notices.accept("a fence failed, since " + (overLimit ? limit : shortage));
    }
    clear();
    return false;
  }

  private void filled(long size) {
    openWeight += size;
    closePiece(openWeight >= PIECE);
  }

  private void closePiece(boolean wanted) {
    if (wanted && openWeight > 0) {
      pieces.add(new FenceData(Status.SUCCESS, values, kvs, openWeight, 0));
      openPiece();
    }
  }

  private void openPiece() {
    values = new HashMap<>();
    kvs = new HashMap<>();
    openWeight = 0;
  }
}
