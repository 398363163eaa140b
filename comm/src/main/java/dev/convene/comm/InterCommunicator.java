package dev.convene.comm;

import dev.convene.ranklog.CommIdentity.Kind;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.Member;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Two groups with no rank in common. A source or a destination is a rank of the other side.
 *
 * <p>In a collective, each side gets the data of the other side: its blocks, or their reduction. So
 * counts and displacements are for the other side's ranks, except in a {@code reduceScatter}. The
 * root of a broadcast, a reduction, a gather or a scatter passes {@link #ROOT}, and its own block
 * is not used. The other ranks of its side pass {@link #NO_RANK}, and none of their data is used.
 * The ranks of the other side pass the root's rank.
 */
public final class InterCommunicator extends Collectives {
  /** As the root of a collective: this rank. It is {@code MPI_ROOT}. */
  public static final int ROOT = -3;

  private final InterPlanner blockingPlanner = newPlanner(new CollectiveCall(collectives));

  InterCommunicator(Session session, CommTable.Entry entry) {
    super(
        session,
        entry,
        session.table.sideOf(entry.id(), Kind.LOCAL).members(),
        session.table.sideOf(entry.id(), Kind.REMOTE).members());
  }

  /** The number of ranks on the other side. */
  public int remoteSize() {
    return peers.size();
  }

  /** The ranks on the other side. */
  public RankGroup remoteGroup() {
    return peers.group();
  }

  /**
   * A new inter-communicator of the same two sides, with a separate context. All ranks must call
   * it, but none blocks.
   */
  public InterCommunicator duplicate() {
    InterCommunicator duplicate;
    begin(ApiCall.DUPLICATE);
    try {
      duplicate =
          new InterCommunicator(session, session.table.deriveInter(id(), local(), peers.members));
    } finally {
      end();
    }
    return copyAttributesTo(duplicate);
  }

  /**
   * Makes one communicator of both sides.
   *
   * @param high whether this side's ranks come last; if both sides pass the same value, either side
   *     may come last
   */
  public Communicator merge(boolean high) {
    try (InterPlanner planner = blocking(ApiCall.MERGE)) {
      long[] highs = planner.allGatherBothSides(high ? 1 : 0);
      boolean localFirst = highs[0] == highs[size()] ? isFirstSide() : highs[0] < highs[size()];
      List<Member> members =
          localFirst
              ? collectives.peers.members
              : Stream.concat(peers.members.stream(), local().stream()).toList();
      return new Communicator(session, session.table.derive(id(), members));
    }
  }

  /**
   * A new inter-communicator of the ranks of both sides that pass the same color, ordered by key
   * and then by rank. Empty if no rank of the other side has passed this color.
   */
  public Optional<InterCommunicator> split(int color, int key) {
    try (InterPlanner planner = blocking(ApiCall.SPLIT)) {
      long[] all = planner.allGatherBothSides(color, key);
      Peers both = collectives.peers;
      List<Member> local = both.withColor(color, all, 0, size());
      List<Member> remote = both.withColor(color, all, size(), both.size());
      return remote.isEmpty()
          ? Optional.empty()
          : Optional.of(
              new InterCommunicator(session, session.table.deriveInter(id(), local, remote)));
    }
  }

  @Override
  InterPlanner newPlanner(Schedule schedule) {
    return new InterPlanner(this, schedule);
  }

  @Override
  InterPlanner blocking(ApiCall call) {
    beginCollective(call);
    blockingPlanner.call = call;
    return blockingPlanner;
  }

  /** An order of the two sides on which both agree. */
  boolean isFirstSide() {
    return sideId(Kind.LOCAL) < sideId(Kind.REMOTE);
  }

  private long sideId(Kind side) {
    return session.table.sideOf(id(), side).id();
  }

  private List<Member> local() {
    return session.table.sideOf(id(), Kind.LOCAL).members();
  }
}
