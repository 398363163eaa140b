package dev.convene.comm;

import dev.convene.comm.CommException.Reason;
import dev.convene.ranklog.Member;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The members of a communicator, in rank order. Each {@link Peer} is looked up on first use. */
final class Group {
  final List<Member> members;

  private final Session session;
  private final @Nullable Peer[] peers;
  private final Map<Member, Integer> ranks = new HashMap<>();
  private final BitSet reportedDead = new BitSet();

  Group(Session session, List<Member> members) {
    this.session = session;
    this.members = members;
    peers = new Peer[members.size()];
  }

  int size() {
    return peers.length;
  }

  int checkRank(int rank, String role) {
    if (rank < 0 || rank >= peers.length) {
      throw new IllegalArgumentException(
          "the " + role + " must be a rank from 0 to " + (peers.length - 1) + ", not " + rank);
    }
    return rank;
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
