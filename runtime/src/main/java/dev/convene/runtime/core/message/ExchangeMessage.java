package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.RankSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the Exchanges of two Nodes say to each other. */
public sealed interface ExchangeMessage {
  /** To the parent: all who take part in a fence at or under this Node have entered it. */
  record Arrive(Participants participants, FenceData data) implements ExchangeMessage {}

  /** To a child: all have. */
  record Release(Participants participants, FenceData data) implements ExchangeMessage {}

  /** To the Node that covers a fence: it has lasted too long. */
  record Stalled(Participants participants) implements ExchangeMessage {}

  /** To each host of that fence: who is missing? */
  record Poll(Participants participants) implements ExchangeMessage {}

  /** The answer: these ranks of each job, of which some have not even joined. */
  record Absent(
      Participants participants, Map<String, RankSet> missing, Map<String, RankSet> unjoined)
      implements ExchangeMessage {}

  /** To a rank's host: send its values as soon as their version is past {@code known}. */
  record Fetch(String job, int rank, int known) implements ExchangeMessage {}

  /** The answer. */
  record Values(String job, int rank, Snapshot snapshot) implements ExchangeMessage {}

  /**
   * Those who take part in a fence.
   *
   * @param purpose tells apart fences of the same ranks that must not be taken for each other
   * @param ranks by the name of their job
   */
  record Participants(String purpose, Map<String, RankSet> ranks) {
    // Written out, since a record's own take milliseconds to link and every MPI job needs these.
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
   * @param values by rank, in a fence of one job
   * @param board what has been put through PMI, in a fence of a whole job
   * @param weight roughly how much memory those take
   * @param number on the way down, one that no other fence of the pool has
   */
  record FenceData(
      Status status,
      Map<Integer, Snapshot> values,
      Map<String, String> kvs,
      long weight,
      long number) {}

  /**
   * A rank as other hosts may see it.
   *
   * @param version grows with each commit, and at the rank's end
   * @param hidden the keys that it has committed for its own host alone
   */
  record Snapshot(
      int version,
      Map<String, Value> values,
      Set<String> hidden,
      boolean committed,
      boolean joined,
      boolean seemsDone,
      boolean ended) {}
}
