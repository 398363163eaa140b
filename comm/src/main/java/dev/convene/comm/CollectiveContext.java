package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives the messages of one communicator's collectives, and detects calls that do not
 * match.
 *
 * <p>An algorithm calls {@link #begin}, starts sends and receives, and calls {@link #await} after
 * each round. The messages have a context id of their own, so the program's receives never match
 * them. Their tag is the call's {@link CollectiveSignature}, which each receive checks.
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

  final int rank;
  final int size;
  final Reducer reducer = new Reducer();
  String name;

  private final Endpoint endpoint;
  private final Group group;
  private final long contextId;
  private final List<Transfer> started = new ArrayList<>();
  private final long[] signatures = new long[HISTORY];
  private final long[] counts = new long[HISTORY];
  private int sequence;
  private long signature;
  private long callCount;
  private boolean closed;
  private @Nullable CommFailure failure;

  CollectiveContext(Endpoint endpoint, Group group, long id, String name) {
    this.endpoint = endpoint;
    this.group = group;
    this.name = name;
    contextId = ~id;
    rank = group.members.indexOf(endpoint.self().member);
    size = group.size();
    endpoint.collectiveContexts.put(contextId, this);
  }

  /** A closed context keeps answering queries for a while, or for ever if it has failed. */
  void close() {
    closed = true;
    endpoint.closedContexts.addLast(this);
    if (endpoint.closedContexts.size() > MAX_CLOSED_CONTEXTS) {
      CollectiveContext oldest = endpoint.closedContexts.removeFirst();
      if (oldest.failure == null) {
        endpoint.collectiveContexts.remove(oldest.contextId);
      }
    }
  }

  /** Begins a collective. All ranks must give the same arguments. */
  void begin(ApiCall call, @Nullable Op op, Element element, long count, int root) {
    if (failure != null) {
      throw failure.toException();
    }
    signature = CollectiveSignature.of(++sequence, call, op == null ? 0 : op.code, element, root);
    callCount = count;
    signatures[sequence & (HISTORY - 1)] = signature;
    counts[sequence & (HISTORY - 1)] = callCount;
    if (op != null) {
      reducer.prepare(op, element);
    }
  }

  /** Begins a collective that has no user data. */
  void begin(ApiCall call, int root) {
    begin(call, null, Element.BYTE, CollectiveSignature.NONE, root);
  }

  /** The rank at this distance from this rank, modulo the size. */
  int ahead(int distance) {
    return Math.floorMod(rank + distance, size);
  }

  void send(Span data, long from, long count, int to) {
    Peer peer = group.peer(to);
    endpoint.fastPath.data.wrapRange(data, from, count);
    if (!endpoint.fastPath.send(peer, contextId, signature, callCount)) {
      peer.send(start(data, from, count, to));
    }
  }

  void receive(Span data, long from, long count, int source) {
    endpoint.matcher.post(start(data, from, count, source), false);
  }

  /** Receives into the whole of {@code data}, and then does an {@link #await}. */
  void receiveAndAwait(Span data, int source) {
    if (started.isEmpty()) {
      endpoint.fastPath.data.wrapRange(data, 0, data.count());
      if (endpoint.fastPath.receive(group.peer(source), contextId, signature, callCount)
          != FastPath.MISSED) {
        return;
      }
    }
    receive(data, 0, data.count(), source);
    await();
  }

  /** Starts a receive that combines its message with the data. Only one may be in progress. */
  void receiveAndReduce(Span data, long from, long count, int source) {
    Transfer receive = start(data, from, count, source);
    receive.reducer = reducer.order(source < rank);
    endpoint.matcher.post(receive, false);
  }

  /** Combines another rank's elements with this rank's. */
  void reduce(Span data, Span theirs, int source) {
    reducer.order(source < rank).accept(data, theirs);
    checkOp();
  }

  /** Waits for all sends and receives that were started. */
  void await() {
    for (int i = 0; i < started.size(); i++) {
      Transfer transfer = started.get(i);
      endpoint.await(transfer);
      if (transfer.failure != null) {
        throw fail(transfer.failure);
      }
    }
    while (!started.isEmpty()) {
      endpoint.release(started.removeLast());
    }
    checkOp();
  }

  /** Fails this collective and all later ones. Returns the exception to throw. */
  CommException fail(CommFailure cause) {
    failure = failure == null ? cause : failure;
    started.forEach(transfer -> endpoint.abandon(transfer, cause));
    started.clear();
    return endpoint.toException(failure);
  }

  /** Why a matched message does not belong to this call, or null if it does. */
  @Nullable CommFailure checkMatch(Transfer receive, long theirs, long theirCount) {
    boolean agreed = theirs == signature && theirCount == callCount;
    if (agreed && ControlWord.bytes(receive.control) == receive.data.bytes()) {
      return null;
    }
    Peer source = requireNonNull(receive.peer);
    if (!agreed) {
      return mismatch(source, theirs, theirCount);
    }
    return mismatch(
        "in %s, %s sent %s, but %s expected %d"
            .formatted(
                CollectiveSignature.describe(signature, callCount),
                source,
                ControlWord.element(receive.control).amount(ControlWord.count(receive.control)),
                endpoint.self(),
                receive.data.count()));
  }

  /** Why a wait must fail, or null. With {@code ask}, it also sends the peer a query. */
  @Nullable CommFailure checkWait(Peer awaited, boolean ask) {
    for (int i = 0; i < started.size() && failure == null; i++) {
      failure = started.get(i).failure;
    }
    if (ask && failure == null && awaited.outbox.isDrained()) {
      awaited.sendControl(
          ControlWord.COLLECTIVE_QUERY, contextId, signature, callCount, new byte[0]);
    }
    return failure;
  }

  /** Answers a peer that has waited long for this rank, in the collective with this signature. */
  void onQuery(Peer waiter, long theirs, long theirCount) {
    int slot = slotOf(theirs);
    if (slot >= 0 && (signatures[slot] != theirs || counts[slot] != theirCount)) {
      mismatch(waiter, theirs, theirCount);
    } else if (closed && CollectiveSignature.isLater(theirs, signature)) {
      mismatch(
          "%s made call %d, %s, but %s has closed the communicator"
              .formatted(
                  waiter,
                  CollectiveSignature.sequence(theirs),
                  CollectiveSignature.describe(theirs, theirCount),
                  endpoint.self()));
    }
    if (failure != null) {
      waiter.sendControl(ControlWord.COLLECTIVE_FAILURE, contextId, 0, 0, failure.toBytes());
    }
  }

  /** Takes a peer's answer to a query. */
  void onFailure(CommFailure cause) {
    if (failure == null) {
      failure = cause;
      endpoint.progress.wakeWaiters();
    }
  }

  private Transfer start(Span data, long from, long count, int other) {
    Transfer transfer = endpoint.acquire();
    transfer.data.wrapRange(data, from, count);
    transfer.contextId = contextId;
    transfer.tag = signature;
    transfer.collectiveCount = callCount;
    transfer.peer = group.peer(other);
    transfer.collective = this;
    started.add(transfer);
    return transfer;
  }

  private void checkOp() {
    Throwable thrown = reducer.thrown();
    if (thrown != null) {
      throw fail(
          new CommFailure(
              Reason.OP_FAILED, "the Op of " + endpoint.self() + " threw " + thrown, thrown));
    }
  }

  /** The index in the history of this rank's call with the same sequence number, or -1. */
  private int slotOf(long theirs) {
    int slot = CollectiveSignature.sequence(theirs) & (HISTORY - 1);
    return CollectiveSignature.sequence(signatures[slot]) == CollectiveSignature.sequence(theirs)
        ? slot
        : -1;
  }

  private CommFailure mismatch(Peer other, long theirs, long theirCount) {
    int slot = slotOf(theirs);
    boolean differed = slot >= 0 && (signatures[slot] != theirs || counts[slot] != theirCount);
    long ours = differed ? signatures[slot] : signature;
    return mismatch(
        "%s made call %d, %s, but %s made call %d, %s"
            .formatted(
                other,
                CollectiveSignature.sequence(theirs),
                CollectiveSignature.describe(theirs, theirCount),
                endpoint.self(),
                CollectiveSignature.sequence(ours),
                CollectiveSignature.describe(ours, differed ? counts[slot] : callCount)));
  }

  private CommFailure mismatch(String how) {
    if (failure == null) {
      failure =
          new CommFailure(Reason.MISMATCH, "collectives on " + name + " do not match: " + how);
    }
    return failure;
  }
}
