package dev.convene.comm;

import static java.util.concurrent.TimeUnit.SECONDS;

/** The steps of one communicator's sends. The caller holds the progress engine's lock. */
final class Sends {
  /**
   * How many sends to one peer may wait for their receives. The peer stores an envelope for each.
   * To hold later envelopes back instead could deadlock, since the peer may need one of them first.
   */
  private static final int MAX_UNMATCHED = 65_536;

  private static final int MAX_UNMATCHED_WAIT_SECONDS = 10;

  private final PointToPoint owner;
  private final Endpoint endpoint;

  Sends(PointToPoint owner) {
    this.owner = owner;
    endpoint = owner.endpoint;
  }

  boolean tryFastPath(Object data, int destination, int tag) {
    if (!owner.suitsFastPath(data, destination, tag)) {
      return false;
    }
    endpoint.resolver.resolve(endpoint.fastPath.data, data);
    return endpoint.fastPath.send(owner.peers.peer(destination), owner.id(), tag, 0);
  }

  /** Checks the arguments, and makes a transfer that has not started. */
  Transfer prepare(ApiCall call, Object data, int destination, int tag) {
    Transfer send = endpoint.acquire();
    endpoint.resolver.resolveForSend(send.data, data);
    send.origin = call;
    send.synchronous =
        call == ApiCall.SEND_SYNCHRONOUS
            || call == ApiCall.SEND_SYNCHRONOUS_ASYNC
            || call == ApiCall.SEND_SYNCHRONOUS_PERSISTENT;
    send.contextId = owner.id();
    send.tag = PointToPoint.checkTag(tag);
    if (destination == PointToPoint.NO_RANK) {
      send.done = true;
    } else {
      send.peer = owner.peers.peer(owner.peers.checkRank(destination, "destination"));
    }
    return send;
  }

  Transfer start(Transfer send) {
    if (send.peer != null) {
      if (CallTracer.ON) {
        CallTracer.get().sending(owner, owner.rankOf(send), send);
      }
      send.peer.send(send);
    }
    return send;
  }

  /** Ends a blocking send. */
  void await(Transfer send) {
    endpoint.release(endpoint.awaitOrThrow(send));
  }

  /** Starts a non-blocking send. */
  Request request(Transfer send) {
    if (send.peer != null && send.peer.outbox.unmatched() >= MAX_UNMATCHED) {
      awaitMatch(send.peer);
    }
    return new Request(owner, new NonBlockingTransfer(owner, start(send), true, null));
  }

  /** The status of a non-blocking send that is done. */
  Status status(Transfer send) {
    if (CallTracer.ON) {
      CallTracer.get().sent(owner, send.origin, owner.rankOf(send));
    }
    return new Status(owner.rank(), (int) send.tag, send.data.count());
  }

  private void awaitMatch(Peer peer) {
    ProgressEngine progress = endpoint.progress;
    if (progress.await(
        () -> peer.outbox.unmatched() < MAX_UNMATCHED,
        SECONDS.toNanos(MAX_UNMATCHED_WAIT_SECONDS))) {
      return;
    } else if (progress.isClosed() || Thread.currentThread().isInterrupted()) {
      throw endpoint.interruption().toException();
    }
    throw new IllegalStateException(
        "cannot start another send: %s has %d sends to %s that wait for their receives, which is the limit, and none was received in %d s"
            .formatted(endpoint.self(), MAX_UNMATCHED, peer, MAX_UNMATCHED_WAIT_SECONDS));
  }
}
