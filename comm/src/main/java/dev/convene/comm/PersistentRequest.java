package dev.convene.comm;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A send or a receive with fixed arguments, which can be started many times. Each start uses the
 * data as it is then. It holds no resource, so there is nothing to free.
 *
 * <pre>{@code
 * Request.awaitAll(PersistentRequest.startAll(toLeft, toRight, fromLeft, fromRight));
 * }</pre>
 */
public final class PersistentRequest {
  private final PointToPoint owner;
  private final ApiCall origin;
  private final Object data;
  private final int other;
  private final int tag;
  private @Nullable Transfer latest;

  PersistentRequest(PointToPoint owner, ApiCall origin, Object data, int other, int tag) {
    this.owner = owner;
    this.origin = origin;
    this.data = data;
    this.other = other;
    this.tag = tag;
    owner.begin(origin);
    try {
      // A bad argument is reported by the call that has passed it.
      owner.endpoint.release(prepare());
    } finally {
      owner.end();
    }
  }

  /**
   * Starts all in their order, and returns their requests in that order. If one of them is active,
   * is given twice or has a closed communicator, none starts.
   */
  public static List<Request> startAll(PersistentRequest... all) {
    return all.length == 0 ? List.of() : List.of(start(ApiCall.START_ALL, all));
  }

  /** As {@link #startAll(PersistentRequest...)}. */
  public static List<Request> startAll(List<PersistentRequest> all) {
    return startAll(all.toArray(new PersistentRequest[0]));
  }

  /** Starts the send or the receive. The request of the previous start must be done. */
  public Request start() {
    return start(ApiCall.START, this)[0];
  }

  private static Request[] start(ApiCall call, PersistentRequest... all) {
    Transfer[] transfers = new Transfer[all.length];
    Request[] requests = new Request[all.length];
    all[0].owner.begin(call);
    try {
      for (int i = 0; i < all.length; i++) {
        transfers[i] = all[i].activate(call);
      }
      for (int i = 0; i < all.length; i++) {
        requests[i] = all[i].start(transfers[i]);
      }
      return requests;
    } finally {
      // After an exception, those that have not started can be started again.
      for (int i = 0; i < all.length; i++) {
        if (transfers[i] != null && requests[i] == null) {
          all[i].latest = null;
        }
      }
      all[0].owner.end();
    }
  }

  private Transfer activate(ApiCall call) {
    if (owner.isClosed()) {
      throw owner.closedError(call);
    } else if (latest != null && !latest.done) {
      throw new IllegalStateException(
          "cannot call " + call.method() + ": the request of the previous start is not done");
    }
    latest = prepare();
    return latest;
  }

  private Transfer prepare() {
    return origin == ApiCall.RECEIVE_PERSISTENT
        ? owner.receives.prepare(origin, data, other, tag)
        : owner.sends.prepare(origin, data, other, tag);
  }

  private Request start(Transfer transfer) {
    return origin == ApiCall.RECEIVE_PERSISTENT
        ? owner.receives.request(owner.receives.post(transfer), data)
        : owner.sends.request(transfer);
  }
}
