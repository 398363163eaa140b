package dev.convene.comm;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the collectives of one communicator, and detects calls that do not match. Their messages
 * have a context id of their own, so the program's receives never match them.
 *
 * <p>Ranks in different calls may wait for each other while no message arrives. So a rank that
 * waits asks its peer once a second:
 *
 * <pre>
 * COLLECTIVE_QUERY (signature, count)  --&gt;  compares with its own call of that number
 *                                      &lt;--  COLLECTIVE_FAILURE, only if there is a failure
 * </pre>
 *
 * <p>After any failure the ranks are out of step, so every later collective fails too.
 *
 * <p>Caveats: a rank can compare a query only with its last {@link #HISTORY} calls, and answers for
 * only its last {@link #MAX_CLOSED_CONTEXTS} closed communicators.
 */
final class CollectiveContext {
  private static final int HISTORY = 16;
  private static final int MAX_CLOSED_CONTEXTS = 64;

  final Endpoint endpoint;
  final long id;
  final int rank;
  final int size;

  /** This side's ranks, and then those of an inter-communicator's other side. */
  final Peers peers;

  String name;

  private final long[] signatures = new long[HISTORY];
  private final long[] counts = new long[HISTORY];
  private int sequence;
  private boolean closed;
  private @Nullable CommFailure failure;

  CollectiveContext(Endpoint endpoint, Peers peers, int size, long communicatorId, String name) {
    this.endpoint = endpoint;
    this.peers = peers;
    this.size = size;
    this.name = name;
    id = ~communicatorId;
    rank = peers.members.indexOf(endpoint.self().member);
    endpoint.collectiveContexts.put(id, this);
  }

  /** A closed context keeps answering queries for a while, or for ever if it has failed. */
  void close() {
    closed = true;
    endpoint.closedContexts.addLast(this);
    if (endpoint.closedContexts.size() > MAX_CLOSED_CONTEXTS) {
      CollectiveContext oldest = endpoint.closedContexts.removeFirst();
      if (oldest.failure == null) {
        endpoint.collectiveContexts.remove(oldest.id);
      }
    }
  }

  /** Counts a new collective, and returns its signature. */
  long begin(ApiCall call, @Nullable Op op, Element element, long count, int root) {
    if (failure != null) {
      throw failure.toException();
    }
    long signature =
        CollectiveSignature.of(++sequence, call, op == null ? 0 : op.code, element, root);
    signatures[sequence & (HISTORY - 1)] = signature;
    counts[sequence & (HISTORY - 1)] = count;
    return signature;
  }

  @Nullable CommFailure failure() {
    return failure;
  }

  /** Makes all later collectives fail. Returns the first failure, which they all report. */
  CommFailure fail(CommFailure cause) {
    if (failure == null) {
      failure = cause;
      endpoint.progress.wakeWaiters();
    }
    return failure;
  }

  /** Answers a peer that has waited long for this rank, in the collective with this signature. */
  void onQuery(Peer waiter, long theirs, long theirCount) {
    int slot = slotThatDiffers(theirs, theirCount);
    if (slot >= 0) {
      mismatch(waiter, theirs, theirCount, signatures[slot], counts[slot]);
    } else if (closed
        && CollectiveSignature.isLater(theirs, signatures[sequence & (HISTORY - 1)])) {
      mismatch(
          "%s, but %s has closed the communicator"
              .formatted(describe(waiter, theirs, theirCount), endpoint.self()));
    }
    if (failure != null) {
      waiter.sendControl(ControlWord.COLLECTIVE_FAILURE, id, 0, 0, failure.toBytes());
    }
  }

  /**
   * Fails for another rank's call. The message compares it with this rank's call of the same number
   * if that differs, and otherwise with {@code ours}.
   */
  CommFailure mismatch(Peer other, long theirs, long theirCount, long ours, long ourCount) {
    int slot = slotThatDiffers(theirs, theirCount);
    long compared = slot < 0 ? ours : signatures[slot];
    return mismatch(
        describe(other, theirs, theirCount)
            + ", but "
            + describe(endpoint.self(), compared, slot < 0 ? ourCount : counts[slot])
            + (CollectiveSignature.differOnlyInRootSide(theirs, compared)
                ? " on the opposite side; exactly one rank must pass InterCommunicator.ROOT"
                : ""));
  }

  CommFailure mismatch(String how) {
    return fail(
        new CommFailure(Reason.MISMATCH, "collectives on " + name + " do not match: " + how));
  }

  /** The index in the history of a different call with the same sequence number, or -1. */
  private int slotThatDiffers(long theirs, long theirCount) {
    int slot = CollectiveSignature.sequence(theirs) & (HISTORY - 1);
    boolean known =
        CollectiveSignature.sequence(signatures[slot]) == CollectiveSignature.sequence(theirs);
    return known && (signatures[slot] != theirs || counts[slot] != theirCount) ? slot : -1;
  }

  private static String describe(Peer caller, long signature, long count) {
    return "%s made call %d, %s"
        .formatted(
            caller,
            CollectiveSignature.sequence(signature),
            CollectiveSignature.describe(signature, count));
  }
}
