package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.PointToPoint.ANY_TAG;
import static dev.convene.comm.PointToPoint.NO_RANK;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.Buffer;
import dev.convene.comm.memory.Element;
import java.lang.reflect.Array;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The steps of one communicator's receives and probes. The caller holds the progress engine's lock.
 */
final class Receives {
  private final PointToPoint owner;
  private final Endpoint endpoint;

  Receives(PointToPoint owner) {
    this.owner = owner;
    endpoint = owner.endpoint;
  }

  /** Null if it has received nothing. */
  @Nullable Status tryFastPath(Object data, int source, int tag) {
    if (!owner.suitsFastPath(data, source, tag)) {
      return null;
    }
    endpoint.resolver.resolveForReceive(endpoint.fastPath.data, data);
    long count = endpoint.fastPath.receive(owner.peers.peer(source), owner.id(), tag, 0);
    return count == FastPath.MISSED ? null : endpoint.statusCache.of(source, tag, count);
  }

  /** Checks the arguments, and makes a transfer that is not posted. */
  Transfer prepare(ApiCall call, Object data, int source, int tag) {
    Transfer receive = create(call, source, tag);
    if (data instanceof Buffer) {
      receive.allocates = Element.BYTE;
    } else {
      endpoint.resolver.resolveForReceive(receive.data, data);
    }
    return receive;
  }

  Transfer post(Transfer receive) {
    if (!receive.done) {
      endpoint.matcher.post(receive, false);
    }
    return receive;
  }

  /** Ends a blocking receive. */
  Status await(Transfer receive, Object data) {
    Status status = status(endpoint.awaitOrThrow(receive), typed(data));
    endpoint.release(receive);
    return status;
  }

  /** The request of a non-blocking receive that has started. */
  Request request(Transfer receive, Object data) {
    return new Request(owner, new NonBlockingTransfer(owner, receive, false, typed(data)));
  }

  /** Receives a message into a new array of its length. */
  Object receiveArray(Element element, int source, int tag) {
    Transfer receive = create(ApiCall.RECEIVE, source, tag);
    receive.allocates = element;
    status(endpoint.awaitOrThrow(post(receive)), null);
    Object array = receive.allocated;
    endpoint.release(receive);
    return array != null ? array : Array.newInstance(element.type, 0);
  }

  /** Null if the call does not wait, and no message is here. */
  @Nullable Status probe(ApiCall call, int source, int tag, boolean inBytes) {
    Transfer probe = create(call, source, tag);
    Status status = find(probe, call == ApiCall.PROBE, inBytes);
    endpoint.release(probe);
    return status;
  }

  /** A matched probe. Empty if the call does not wait, and no message is here. */
  Optional<Message> claim(ApiCall call, int source, int tag) {
    Transfer probe = create(call, source, tag);
    probe.claims = true;
    Status status = find(probe, call == ApiCall.MATCHED_PROBE, false);
    Message message = status == null ? null : new Message(owner, status, probe);
    endpoint.release(probe);
    return Optional.ofNullable(message);
  }

  /** The status of a receive that is done. It also appends the message to a typed buffer. */
  Status status(Transfer receive, @Nullable Buffer typed) {
    if (typed != null && receive.allocated instanceof byte[] items) {
      typed.load(items);
    }
    long bytes = ControlWord.bytes(receive.control);
    Status status = envelope(receive, bytes >> receive.data.element().shift);
    if (CallTracer.ON) {
      CallTracer.get().received(owner, receive.origin, status, bytes);
    }
    return status;
  }

  private @Nullable Status find(Transfer probe, boolean waits, boolean inBytes) {
    if (!probe.done) {
      endpoint.matcher.post(probe, true);
    }
    if (!waits && !endpoint.progress.await(probe, 0)) {
      endpoint.withdraw(probe);
      return null;
    }
    long control = endpoint.awaitOrThrow(probe).control;
    Status status =
        envelope(probe, inBytes ? ControlWord.bytes(control) : ControlWord.count(control));
    if (CallTracer.ON) {
      CallTracer.get().probed(status);
    }
    return status;
  }

  private Transfer create(ApiCall call, int source, int tag) {
    if (CallTracer.ON) {
      CallTracer.get().setSource(source);
    }
    Transfer receive = endpoint.acquire();
    receive.origin = call;
    receive.contextId = owner.id();
    receive.tag = tag == ANY_TAG ? ANY_TAG : PointToPoint.checkTag(tag);
    receive.source = source;
    if (source == ANY_SOURCE) {
      receive.sources = owner.peers;
    } else if (source == NO_RANK) {
      receive.control = ControlWord.of(ControlWord.EAGER, Element.BYTE, 0);
      receive.done = true;
    } else {
      receive.peer = owner.peers.peer(owner.peers.checkRank(source, "source"));
    }
    return receive;
  }

  private Status envelope(Transfer receive, long count) {
    int source =
        receive.source == ANY_SOURCE
            ? owner.peers.rankOf(requireNonNull(receive.peer))
            : receive.source;
    return endpoint.statusCache.of(source, (int) receive.tag, count);
  }

  private static @Nullable Buffer typed(Object data) {
    return data instanceof Buffer buffer ? buffer : null;
  }
}
