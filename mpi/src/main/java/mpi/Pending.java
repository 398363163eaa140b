package mpi;

import org.jspecify.annotations.Nullable;

/** One operation that has been started: comm's request, and what is left to do when it ends. */
final class Pending {
  final Comm owner;

  /** Null if the operation was complete from the start. */
  final dev.convene.comm.@Nullable Request request;

  private final @Nullable Items received;
  private final @Nullable Incoming collected;
  private @Nullable Status status;
  private boolean cancelled;

  private Pending(
      Comm owner,
      dev.convene.comm.@Nullable Request request,
      @Nullable Items received,
      @Nullable Incoming collected) {
    this.owner = owner;
    this.request = request;
    this.received = received;
    this.collected = collected;
  }

  static Pending done(Comm owner) {
    return new Pending(owner, null, null, null);
  }

  static Pending send(Comm owner, dev.convene.comm.Request request) {
    return new Pending(owner, request, null, null);
  }

  static Pending receive(Comm owner, dev.convene.comm.Request request, Items data) {
    return new Pending(owner, request, data, null);
  }

  static Pending collective(Comm owner, dev.convene.comm.Request request, Incoming after) {
    return new Pending(owner, request, null, after);
  }

  boolean isDone() throws MPIException {
    try {
      Lifecycle.checkRunning();
      return request == null || request.isDone();
    } catch (RuntimeException e) {
      throw owner.failure(e);
    }
  }

  Status await() throws MPIException {
    if (status != null) {
      return status;
    }
    try {
      if (request == null || cancelled) {
        status = Status.empty();
        status.setCancelled(cancelled);
      } else if (received != null) {
        status = Messages.received(request.await(), received);
      } else {
        request.await();
        if (collected != null) {
          collected.finishReceive();
        }
        status = Status.empty();
      }
      return status;
    } catch (RuntimeException e) {
      throw owner.failure(e);
    }
  }

  boolean isCancelled() {
    return cancelled;
  }

  void cancel() {
    if (collected != null) {
      throw new MpiError(MPI.ERR_REQUEST, "a collective cannot be cancelled");
    }
    cancelled |= request != null && request.cancel();
  }

  /** Lets the operation run on with no request. */
  void detach() throws MPIException {
    if (request == null || cancelled || status != null) {
      return;
    } else if (received == null && collected == null) {
      owner.run(() -> DetachedSends.add(owner, request));
    } else if (isDone()) {
      await();
    } else if (received == null || received.isStaged()) {
      // No later call would unpack the data.
      throw owner.failure(
          new MpiError(
              MPI.ERR_REQUEST,
              "a collective, or a receive of a datatype with gaps, must end before it is freed"));
    }
  }
}
