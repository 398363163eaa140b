package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.Matcher.UnexpectedMessage;
import org.jspecify.annotations.Nullable;

/**
 * A message that {@link PointToPoint#matchedProbe} has reserved. It must be received exactly once,
 * which is possible even after its communicator is closed. Its send may block until then.
 */
public final class Message {
  private final PointToPoint owner;
  private final Status status;
  private final long bytes;

  /** Null for the empty message from {@link PointToPoint#NO_RANK}. */
  private final @Nullable UnexpectedMessage claimed;

  private boolean received;

  Message(PointToPoint owner, Status status, Transfer probe) {
    this.owner = owner;
    this.status = status;
    bytes = ControlWord.bytes(probe.control);
    claimed = probe.claimed;
  }

  /** The source, the tag, and the number of elements that were sent. */
  public Status status() {
    return status;
  }

  /** The message's length in bytes. */
  public long bytes() {
    return bytes;
  }

  /** Receives this message, as {@link PointToPoint#receive} would. */
  public Status receive(Object data) {
    owner.endpoint.progress.enter(ApiCall.RECEIVE_MATCHED);
    try {
      return owner.receives.await(start(ApiCall.RECEIVE_MATCHED, data), data);
    } finally {
      owner.end();
    }
  }

  /** Starts a {@link #receive}. It has matched, so it cannot be cancelled. */
  public Request receiveAsync(Object data) {
    owner.endpoint.progress.enter(ApiCall.RECEIVE_MATCHED_ASYNC);
    try {
      return owner.receives.request(start(ApiCall.RECEIVE_MATCHED_ASYNC, data), data);
    } finally {
      owner.end();
    }
  }

  private Transfer start(ApiCall call, Object data) {
    if (CallTracer.ON) {
      CallTracer.get().setCommunicator(owner);
    }
    if (received) {
      throw new IllegalStateException("the message has already been received");
    }
    Transfer receive = owner.receives.prepare(call, data, status.source(), status.tag());
    received = true;
    if (claimed != null) {
      owner.endpoint.matcher.receiveClaimed(receive, requireNonNull(receive.peer), claimed);
    }
    return receive;
  }
}
