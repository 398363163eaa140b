package dev.convene.comm;

import dev.convene.ranklog.CommIdentity.Kind;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.Member;
import java.util.List;
import java.util.stream.Stream;

/** Two groups with no rank in common. A source or a destination is a rank of the other side. */
public final class InterCommunicator extends PointToPoint {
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
    beginCollective(ApiCall.MERGE);
    try {
      collectives.begin(ApiCall.MERGE, CollectiveSignature.NONE);
      long[] highs = movement.allGather(high ? 1 : 0);
      boolean leads = collectives.rank == rank();
      List<Member> first = leads ? local() : peers.members;
      List<Member> second = leads ? peers.members : local();
      boolean swapped = highs[0] > highs[first.size()];
      List<Member> members =
          Stream.concat((swapped ? second : first).stream(), (swapped ? first : second).stream())
              .toList();
      return new Communicator(session, session.table.derive(id(), members));
    } finally {
      endCollective();
    }
  }

  private List<Member> local() {
    return session.table.sideOf(id(), Kind.LOCAL).members();
  }
}
