package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Status;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Note;
import java.util.HashMap;
import java.util.Map;

/** Where a fence's cargo gathers on its way up. */
final class Hold {
  private static final long LIMIT = 128L << 20;

  static final String REFUSAL =
      "a fence failed, since it may carry " + (LIMIT >> 20) + " MiB between hosts at most";

  private final Map<Integer, Note.Snapshot> values = new HashMap<>();
  private final Map<String, String> board = new HashMap<>();
  private Status status = Status.SUCCESS;
  private long weight;

  void add(Note.Cargo cargo) {
    status = cargo.status().isSuccess() ? status : cargo.status();
    weight += cargo.weight();
    if (weight <= LIMIT) {
      values.putAll(cargo.values());
      board.putAll(cargo.board());
    }
  }

  /**
   * Adds what this host's ranks have that the others lack, and any news of what those have cached.
   */
  void addLocal(Namespace job, RankSet ranks, boolean collect) {
    boolean reachesAll = ranks.equals(job.everyone());
    for (Member member : job.members()) {
      if (ranks.contains(member.rank()) && member.hasNews(collect)) {
        Note.Snapshot snapshot = member.share(reachesAll);
        values.put(member.rank(), snapshot);
        weight += Quota.growth(Map.of(), snapshot.values());
      }
    }
    if (reachesAll) {
      job.jobBoard()
          .takeFresh()
          .forEach(
              (key, value) -> {
                board.put(key, value);
                weight += Quota.weight(key) + Quota.weight(value);
              });
    }
  }

  Note.Cargo seal(boolean broken, long number) {
    return weight > LIMIT
        ? new Note.Cargo(Status.OUT_OF_RESOURCE, Map.of(), Map.of(), 0, number)
        : new Note.Cargo(broken ? Status.UNREACHABLE : status, values, board, weight, number);
  }
}
