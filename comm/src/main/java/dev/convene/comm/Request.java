package dev.convene.comm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.convene.buffer.Buffer;
import dev.convene.comm.CommException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A send or a receive that has been started. Until it has been seen to be done, its data must be
 * neither changed nor, for a receive, read. If it failed, every wait throws {@link CommException}.
 */
public final class Request {
  private static final long PATIENCE_NANOS = 500_000_000;

  private final PointToPoint owner;
  private final Engine engine;
  private final Transfer transfer;
  private final boolean sends;
  private final @Nullable Buffer typed;
  private @Nullable Status status;

  Request(PointToPoint owner, Transfer transfer, boolean sends, @Nullable Buffer typed) {
    this.owner = owner;
    this.transfer = transfer;
    this.sends = sends;
    this.typed = typed;
    engine = owner.engine;
  }

  /** Waits for all of them, and gives their statuses in the same order. */
  public static List<Status> awaitAll(Request... requests) {
    if (requests.length == 0) {
      return List.of();
    }
    Engine engine = requests[0].engine;
    requests[0].enter(Operation.AWAIT_ALL);
    try {
      Status[] statuses = new Status[requests.length];
      for (int i = 0; i < requests.length; i++) {
        // A later one that has failed must not stay hidden behind one that never ends.
        while (!engine.await(requests[i].transfer, PATIENCE_NANOS)) {
          throwIfInterrupted(engine);
          for (Request request : requests) {
            request.transfer.review(System.nanoTime());
            request.throwIfFailed();
          }
        }
        statuses[i] = requests[i].outcome();
      }
      return List.of(statuses);
    } finally {
      engine.leave();
    }
  }

  /** Waits until one is done, and gives its index. {@link #await} then tells how it ended. */
  public static int awaitAny(Request... requests) {
    if (requests.length == 0) {
      throw new IllegalArgumentException("there is no request to wait for");
    }
    Engine engine = requests[0].engine;
    requests[0].enter(Operation.AWAIT_ANY);
    try {
      awaitOrThrow(engine, new AnyOf(requests));
      int index = 0;
      while (!requests[index].transfer.done) {
        index++;
      }
      requests[index].settle();
      return index;
    } finally {
      engine.leave();
    }
  }

  /** Waits until it is done. An interrupt ends the wait, but not the request. */
  public Status await() {
    enter(Operation.AWAIT);
    try {
      awaitOrThrow(engine, transfer);
      return outcome();
    } finally {
      engine.leave();
    }
  }

  /** As {@link #await()}, but empty if the time runs out. The request goes on. */
  public Optional<Status> await(Duration limit) {
    enter(Operation.AWAIT);
    try {
      if (engine.await(transfer, Math.max(0, NANOSECONDS.convert(limit)))) {
        return Optional.of(outcome());
      }
      throwIfInterrupted(engine);
      return Optional.empty();
    } finally {
      engine.leave();
    }
  }

  /** Moves messages on, and says whether {@link #await} would return at once. */
  public boolean isDone() {
    enter(Operation.IS_DONE);
    try {
      boolean done = engine.await(transfer, 0);
      settle();
      return done;
    } finally {
      engine.leave();
    }
  }

  /** Takes back a receive that has met no message, or a send that has not begun, and says if so. */
  public boolean cancel() {
    enter(Operation.CANCEL);
    try {
      boolean withdrawn = !transfer.done && engine.withdraw(transfer);
      if (withdrawn) {
        transfer.fail(new Fault(Reason.CANCELLED, "the request was cancelled"));
      }
      return withdrawn;
    } finally {
      engine.leave();
    }
  }

  private void enter(Operation operation) {
    engine.enter(operation);
    if (Recorder.ON) {
      Recorder.get().on(owner);
      Recorder.get().expecting(owner.rankOf(transfer));
    }
  }

  private @Nullable Status settle() {
    if (status == null && transfer.done && transfer.fault == null) {
      status = sends ? owner.sent(transfer) : owner.received(transfer, typed);
    }
    return status;
  }

  private Status outcome() {
    throwIfFailed();
    return requireNonNull(settle());
  }

  private void throwIfFailed() {
    if (transfer.done && transfer.fault != null) {
      throw engine.raise(transfer.fault);
    }
  }

  private static void awaitOrThrow(Engine engine, Goal goal) {
    if (!engine.await(goal, Engine.FOREVER)) {
      throw engine.interruption().toException();
    }
  }

  private static void throwIfInterrupted(Engine engine) {
    if (Thread.currentThread().isInterrupted() || engine.isClosed()) {
      throw engine.interruption().toException();
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record AnyOf(Request[] requests) implements Goal {
    @Override
    public boolean isMet() {
      for (Request request : requests) {
        if (request.transfer.done) {
          return true;
        }
      }
      return false;
    }

    @Override
    public void review(long now) {
      for (Request request : requests) {
        request.transfer.review(now);
      }
    }
  }
}
