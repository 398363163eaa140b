package dev.convene.comm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.ProgressEngine.WaitCondition;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking send, receive or collective. Until a method here has reported that it is done, do
 * not change its data, and do not read the data of a receive. If it has failed, every wait throws
 * {@link CommException}.
 */
public final class Request {
  private static final long FAILURE_CHECK_NANOS = 500_000_000;

  private final PointToPoint owner;
  private final Endpoint endpoint;
  private final ProgressEngine progress;
  private final Operation operation;
  private @Nullable Status status;

  private boolean returnedByAwaitAny;

  Request(PointToPoint owner, Operation operation) {
    this.owner = owner;
    this.operation = operation;
    endpoint = owner.endpoint;
    progress = endpoint.progress;
  }

  /** Waits for all requests, and returns their statuses in the same order. */
  public static List<Status> awaitAll(Request... requests) {
    if (requests.length == 0) {
      return List.of();
    }
    requests[0].enter(ApiCall.AWAIT_ALL);
    try {
      Status[] statuses = new Status[requests.length];
      for (int i = 0; i < requests.length; i++) {
        // Check the later requests too: one may have failed while this one never completes.
        while (!requests[i].waitFor(requests[i].operation, FAILURE_CHECK_NANOS)) {
          for (Request request : requests) {
            request.operation.checkForFailure(request.progress.now());
            request.throwIfFailed();
          }
        }
        statuses[i] = requests[i].statusOrThrow();
      }
      return List.of(statuses);
    } finally {
      requests[0].progress.leave();
    }
  }

  /** As {@link #awaitAll(Request...)}. */
  public static List<Status> awaitAll(List<Request> requests) {
    return awaitAll(requests.toArray(new Request[0]));
  }

  /**
   * Waits until a request is done whose index this method has not yet returned. {@link #await} then
   * gives its status or its exception.
   *
   * @return the request's index, or -1 if all indices have been returned
   */
  public static int awaitAny(Request... requests) {
    if (requests.length == 0) {
      return -1;
    }
    requests[0].enter(ApiCall.AWAIT_ANY);
    try {
      AnyOf any = new AnyOf(requests);
      requests[0].waitFor(any, ProgressEngine.FOREVER);
      int index = any.firstDone();
      if (index >= 0) {
        requests[index].returnedByAwaitAny = true;
        requests[index].statusIfDone();
      }
      return index;
    } finally {
      requests[0].progress.leave();
    }
  }

  /** As {@link #awaitAny(Request...)}. */
  public static int awaitAny(List<Request> requests) {
    return awaitAny(requests.toArray(new Request[0]));
  }

  /** Waits until it is done. An interrupt ends the wait, but not the request. */
  public Status await() {
    enter(ApiCall.AWAIT);
    try {
      waitFor(operation, ProgressEngine.FOREVER);
      return statusOrThrow();
    } finally {
      progress.leave();
    }
  }

  /** As {@link #await()}, but empty if the time runs out. The request continues. */
  public Optional<Status> await(Duration limit) {
    enter(ApiCall.AWAIT);
    try {
      boolean done = waitFor(operation, Math.max(0, NANOSECONDS.convert(limit)));
      return done ? Optional.of(statusOrThrow()) : Optional.empty();
    } finally {
      progress.leave();
    }
  }

  /** Makes progress, and returns whether the request is done. */
  public boolean isDone() {
    enter(ApiCall.IS_DONE);
    try {
      boolean done = progress.await(operation, 0);
      statusIfDone();
      return done;
    } finally {
      progress.leave();
    }
  }

  /**
   * Cancels a receive that has not matched, or a send that has not begun. Returns whether it did. A
   * collective cannot be cancelled.
   */
  public boolean cancel() {
    enter(ApiCall.CANCEL);
    try {
      return operation.cancel(new CommFailure(Reason.CANCELLED, "the request was cancelled"));
    } finally {
      progress.leave();
    }
  }

  private void enter(ApiCall call) {
    progress.enter(call);
    if (CallTracer.ON) {
      CallTracer.get().setCommunicator(owner);
      CallTracer.get().setSource(operation.otherRank());
    }
  }

  /** False only if the time ran out. */
  private boolean waitFor(WaitCondition condition, long limitNanos) {
    boolean met = progress.await(condition, limitNanos);
    if (!met && (Thread.currentThread().isInterrupted() || progress.isClosed())) {
      throw endpoint.interruption().toException();
    }
    return met;
  }

  private @Nullable Status statusIfDone() {
    if (status == null && operation.isMet() && operation.failure() == null) {
      status = operation.complete();
    }
    return status;
  }

  private Status statusOrThrow() {
    throwIfFailed();
    return requireNonNull(statusIfDone());
  }

  private void throwIfFailed() {
    CommFailure failure = operation.failure();
    if (operation.isMet() && failure != null) {
      throw endpoint.toException(failure);
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record AnyOf(Request[] requests) implements WaitCondition {
    int firstDone() {
      for (int i = 0; i < requests.length; i++) {
        if (requests[i].operation.isMet() && !requests[i].returnedByAwaitAny) {
          return i;
        }
      }
      return -1;
    }

    @Override
    public boolean isMet() {
      boolean allReturned = true;
      for (Request request : requests) {
        allReturned &= request.returnedByAwaitAny;
      }
      return allReturned || firstDone() >= 0;
    }

    @Override
    public void checkForFailure(long now) {
      for (Request request : requests) {
        request.operation.checkForFailure(now);
      }
    }
  }
}
