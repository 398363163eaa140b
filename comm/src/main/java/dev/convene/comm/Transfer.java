package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.ProgressEngine.WaitCondition;
import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive or a probe in progress. Blocking calls reuse pooled ones, so that they allocate
 * nothing.
 */
final class Transfer extends IntrusiveQueue.Item<Transfer> implements WaitCondition {
  private static final long CHECK_INTERVAL_NANOS = 1_000_000_000;
  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

  final Span data = new Span();
  long contextId;

  /** The tag, or a collective's {@link CollectiveSignature}. */
  long tag;

  /** The element count of the whole collective, on which all ranks must agree. */
  long collectiveCount;

  /** The {@link ControlWord} of a send, or that of the message which a receive has matched. */
  long control;

  /** The other end. Null for a receive from any source, until it matches. */
  @Nullable Peer peer;

  /** The source argument of a receive, which may be a wildcard. */
  int source;

  /** The possible senders of a receive from any source. */
  @Nullable Peers sources;

  @Nullable CollectiveCall collective;

  /** If set, a receive combines the message with its data instead of replacing the data. */
  @Nullable Reducer reducer;

  /**
   * The call that has created a point-to-point transfer. A trace counts the bytes for that call.
   */
  ApiCall origin = ApiCall.SEND;

  /** Whether the send is complete only once a receive has matched it. */
  boolean synchronous;

  /** If set, the receive takes a message of any length, into a new array of this type. */
  @Nullable Element allocates;

  @Nullable Object allocated;

  /** Whether the probe takes its message out of the unexpected queue, into {@link #claimed}. */
  boolean claims;

  Matcher.@Nullable UnexpectedMessage claimed;

  /** The sequence number of a posted receive. In a rendezvous, the rendezvous id. */
  long number;

  /** The bytes of data that were sent or received so far. */
  long moved;

  boolean done;
  @Nullable CommFailure failure;

  private final Endpoint endpoint;
  private long nextCheck;

  Transfer(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  boolean matches(long messageContext, long messageTag) {
    return contextId == messageContext
        && (tag == messageTag
            || tag == PointToPoint.ANY_TAG
            || (collective != null && collective.accepts(messageTag)));
  }

  /**
   * Gives a receive its message's envelope. If the length or the type is wrong, the receive gets a
   * failure and the data will be dropped.
   */
  void match(Peer sender, long messageTag, long messageControl, long messageCount) {
    if (peer == null) {
      peer = sender;
    }
    control = messageControl;
    if (collective != null) {
      failure = collective.checkMatch(this, messageTag, messageCount);
      return;
    }
    tag = messageTag;
    long bytes = ControlWord.bytes(control);
    if (allocates != null) {
      long needed = Math.ceilDiv(bytes, 1L << allocates.shift);
      int length = needed <= LARGEST_ARRAY ? (int) needed : 0;
      allocated = Array.newInstance(allocates.type, length);
      data.wrapArray(allocated, allocates, 0, length);
    }
    if (bytes > data.bytes() || (bytes > 0 && ControlWord.element(control) != data.element())) {
      failure = checkLengthAndType(sender);
    }
  }

  /** Stores the next bytes of the message, unless the receive has failed. */
  void deliver(Area memory, int at, int bytes) {
    if (failure == null && bytes > 0) {
      if (reducer == null) {
        data.copyFrom(moved, memory, at, bytes);
      } else {
        reducer.accept(data, moved, memory.segment, at, bytes);
      }
    }
    moved += bytes;
  }

  void finish() {
    done = true;
    endpoint.progress.wakeWaiters();
  }

  void fail(CommFailure cause) {
    if (failure == null) {
      failure = cause;
    }
    finish();
  }

  static void failAll(IntrusiveQueue<Transfer> transfers, CommFailure cause) {
    for (Transfer transfer = transfers.poll(); transfer != null; transfer = transfers.poll()) {
      transfer.fail(cause);
    }
  }

  /** Prepares a transfer that has not failed for reuse. */
  void reset() {
    data.clear();
    peer = null;
    sources = null;
    collective = null;
    reducer = null;
    allocated = null;
    allocates = null;
    synchronous = false;
    claims = false;
    claimed = null;
    done = false;
    collectiveCount = 0;
    moved = 0;
    nextCheck = 0;
  }

  @Override
  public boolean isMet() {
    return done;
  }

  @Override
  public @Nullable Peer awaitedPeer() {
    return peer;
  }

  @Override
  public void checkForFailure(long now) {
    boolean due = nextCheck != 0 && now - nextCheck >= 0;
    if (due || nextCheck == 0) {
      nextCheck = now + CHECK_INTERVAL_NANOS;
    }
    CommFailure problem = null;
    if (collective != null) {
      problem = collective.checkWait(requireNonNull(peer), due);
    } else if (due && peer == null && !done) {
      problem = requireNonNull(sources).anySourceFailure();
    }
    if (problem != null) {
      endpoint.abandon(this, problem);
    }
  }

  /** Why the matched message does not fit, or null. Bytes match any element type. */
  private @Nullable CommFailure checkLengthAndType(Peer sender) {
    Element sent = ControlWord.element(control);
    Element wanted = data.element();
    long bytes = ControlWord.bytes(control);
    Reason reason;
    if (sent != wanted && sent != Element.BYTE && wanted != Element.BYTE) {
      reason = Reason.MISMATCH;
    } else if (bytes > data.bytes()) {
      reason = Reason.TOO_LONG;
    } else if (bytes % (1 << wanted.shift) != 0) {
      reason = Reason.MISMATCH;
    } else {
      return null;
    }
    boolean anyLength = allocates != null && reason == Reason.TOO_LONG;
    return new CommFailure(
        reason,
        "%s sent %s with tag %d, but %s has room for %s"
            .formatted(
                sender,
                sent.amount(ControlWord.count(control)),
                tag,
                endpoint.self(),
                wanted.amount(anyLength ? LARGEST_ARRAY : data.count())));
  }
}
