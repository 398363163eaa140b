package mpi;

import dev.convene.comm.Collectives;
import dev.convene.comm.InterCommunicator;
import dev.convene.comm.PointToPoint;

/** What all collectives share: this rank's part in a call with a root, and how the call ends. */
final class CollectiveCall {
  final Comm owner;
  final Collectives comm;
  final boolean blocking;

  /** The number of ranks that this one has blocks for. */
  final int peers;

  CollectiveCall(Comm owner, boolean blocking) {
    this.owner = owner;
    this.blocking = blocking;
    comm = owner.delegate();
    peers = comm instanceof InterCommunicator inter ? inter.remoteSize() : comm.size();
  }

  boolean isInter() {
    return comm instanceof InterCommunicator;
  }

  /** Checks a root, and gives comm's number for it. */
  int root(int root) {
    if (isInter() && (root == MPI.ROOT || root == MPI.PROC_NULL)) {
      return root == MPI.ROOT ? InterCommunicator.ROOT : PointToPoint.NO_RANK;
    }
    return MpiError.checkRank(root, peers, MPI.ERR_ROOT);
  }

  boolean isRoot(int root) {
    return root == (isInter() ? MPI.ROOT : comm.rank());
  }

  /** Whether this rank sends a block to the root, or gets one from it. */
  boolean hasBlock(int root) {
    return !isInter() || root >= 0;
  }

  /** This rank's index among the blocks, for a call in place. */
  int ownIndex() {
    return owner.intra().rank();
  }

  Request started(dev.convene.comm.Request request, Incoming incoming) {
    return new Request(Pending.collective(owner, request, incoming));
  }

  /** The end of a blocking call. */
  Request finished(Incoming incoming) {
    incoming.finishReceive();
    return MPI.REQUEST_NULL;
  }
}
