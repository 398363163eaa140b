package dev.convene.comm;

import dev.convene.comm.CommException.Reason;
import dev.convene.ranklog.Member;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The members of a communicator, in rank order. Each {@link Peer} is looked up on first use. */
final class Peers {
  final List<Member> members;

  private final Session session;
  private final @Nullable Peer[] peers;
  private final Map<Member, Integer> ranks = new HashMap<>();
  private final BitSet reportedDead = new BitSet();

  Peers(Session session, List<Member> members) {
    this.session = session;
    this.members = members;
    peers = new Peer[members.size()];
  }

  int size() {
    return peers.length;
  }

  int checkRank(int rank, String role) {
    return checkRank(rank, peers.length, role);
  }

  static int checkRank(int rank, int size, String role) {
    if (rank < 0 || rank >= size) {
      throw new IllegalArgumentException(
          "the " + role + " must be a rank from 0 to " + (size - 1) + ", not " + rank);
    }
    return rank;
  }

  RankGroup group() {
    return new RankGroup(members, session.endpoint.self().member);
  }

  /**
   * The members of a range of ranks that have this color, ordered by key and then by rank.
   *
   * @param colorsAndKeys a color and a key for each rank
   */
  List<Member> withColor(long color, long[] colorsAndKeys, int from, int to) {
    return IntStream.range(from, to)
        .filter(rank -> colorsAndKeys[2 * rank] == color)
        .boxed()
        .sorted(Comparator.comparingLong(rank -> colorsAndKeys[2 * rank + 1]))
        .map(members::get)
        .toList();
  }

  Peer peer(int rank) {
    Peer peer = peers[rank];
    if (peer == null) {
      peer = session.peer(members.get(rank));
      peers[rank] = peer;
    }
    return peer;
  }

  /** The peer's rank, or -1 if it is not a member. */
  int rankOf(Peer peer) {
    for (int rank = ranks.size(); rank < peers.length; rank++) {
      ranks.put(members.get(rank), rank);
    }
    Integer rank = ranks.get(peer.member);
    return rank == null ? -1 : rank;
  }

  /**
   * Why a receive from any source must fail, or null. It fails once for each member that has died,
   * and whenever all other members are lost. Only a link shows a loss, so this connects to all
   * members.
   */
  @Nullable CommFailure anySourceFailure() {
    CommFailure last = null;
    boolean anyLeft = false;
    for (int rank = 0; rank < peers.length; rank++) {
      Peer peer = peer(rank);
      if (peer.died && !reportedDead.get(rank)) {
        reportedDead.set(rank);
        return peer.loss;
      } else if (peer.loss != null) {
        last = peer.loss;
      } else if (peer != session.endpoint.self()) {
        anyLeft = true;
        peer.connect();
      }
    }
    return anyLeft || last == null
        ? null
        : new CommFailure(Reason.PEER_LOST, "no rank is left to receive from: " + last.message());
  }
}
