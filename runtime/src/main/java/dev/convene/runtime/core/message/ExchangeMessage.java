package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.RankSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the Exchanges of two Nodes say to each other. */
public sealed interface ExchangeMessage {
  /** To the parent: all participants at or under this Node have entered the fence. */
  record Arrive(Participants participants, FenceData data) implements ExchangeMessage {}

  /** To a child: all participants have entered the fence, so it ends. */
  record Release(Participants participants, FenceData data) implements ExchangeMessage {}

  /**
   * A piece of a large fence's data. The rest follows at once, and ends in its Arrive or Release.
   */
  record Piece(String job, FenceData data) implements ExchangeMessage {}

  /** To the fence's top Node: a rank has waited too long in the fence. */
  record Stalled(Participants participants) implements ExchangeMessage {}

  /** To each host of a stalled fence: which ranks have not entered it? */
  record Poll(Participants participants) implements ExchangeMessage {}

  /**
   * The answer to {@link Poll}: each job's missing ranks, those of them that have not joined, and
   * the waiting ranks that have written to stderr.
   */
  record Absent(
      Participants participants,
      Map<String, RankSet> missing,
      Map<String, RankSet> unjoined,
      Map<String, RankSet> withStderr)
      implements ExchangeMessage {}

  /** To the host of a rank in a stalled fence: report the stall, with what that rank is doing. */
  record ExplainStall(Participants participants, int rank, RankSet waiting, RankSet missing)
      implements ExchangeMessage {}

  /** To a rank's host: send its values as soon as their version is past {@code known}. */
  record Fetch(String job, int rank, int known) implements ExchangeMessage {}

  /** The answer to {@link Fetch}. */
  record Values(String job, int rank, Snapshot snapshot) implements ExchangeMessage {}

  /**
   * The participants of a fence.
   *
   * @param purpose tells apart fences of the same ranks, such as a connect and a plain fence
   * @param ranks the ranks, by the name of their job
   */
  record Participants(String purpose, Map<String, RankSet> ranks) {
    // These are written out: a record's own methods take milliseconds to link in every MPI job.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Participants that
          && purpose.equals(that.purpose)
          && ranks.equals(that.ranks);
    }

    @Override
    public int hashCode() {
      return 31 * purpose.hashCode() + ranks.hashCode();
    }
  }

  /**
   * What a fence carries between hosts.
   *
   * @param values the ranks' values, in a fence of one job
   * @param kvs what ranks have put through PMI, in a fence of one job
   * @param weight roughly how many bytes of memory the values and keys take
   * @param number in a {@link Release}, a number that no other fence of the pool has
   */
  record FenceData(
      Status status,
      Map<Integer, Snapshot> values,
      Map<String, String> kvs,
      long weight,
      long number) {}

  /**
   * A rank's values and state, as other hosts may see them.
   *
   * @param version grows with each commit, and at the rank's end
   * @param hidden the keys that the rank has committed only for its own host
   */
  record Snapshot(
      int version,
      Map<String, Value> visible,
      Set<String> hidden,
      boolean committed,
      boolean hasJoined,
      boolean seemsDone,
      boolean hasEnded)
      implements RankValues {
    @Override
    public boolean hasCommitted(String key) {
      return key.isEmpty() ? committed : visible.containsKey(key) || hidden.contains(key);
    }
  }
}
