package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a communicator's collectives are made of: messages that carry the call's signature, in a
 * context of their own.
 *
 * <p>Ranks that disagree may wait for each other without any message meeting. So one that has
 * waited long tells its peer what it waits in, and the peer compares that with its own recent
 * calls. After any failure the ranks are out of step, and every further collective fails too.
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

  /** It stays a while, or if broken for good, to tell the ranks that still wait for it. */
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

  /** Begins a collective that has no data of the program's. */
  void begin(ApiCall call, int root) {
    begin(call, null, Element.BYTE, CollectiveSignature.NONE, root);
  }

  /** The rank this many places on, round the ring. */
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

  /** Receives all of the data, and waits for that and for all else that was started. */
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

  /** Combines what it receives with what is there. Only one such may be under way. */
  void receiveAndReduce(Span data, long from, long count, int source) {
    Transfer receive = start(data, from, count, source);
    receive.reducer = reducer.order(source < rank);
    endpoint.matcher.post(receive, false);
  }

  /** Combines another rank's elements with this rank's. */
  void reducer(Span data, Span theirs, int source) {
    reducer.order(source < rank).accept(data, theirs);
    checkOp();
  }

  /** Waits for all that was started. */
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

  /** Ends the collective, and all later ones. */
  CommException fail(CommFailure cause) {
    failure = failure == null ? cause : failure;
    started.forEach(transfer -> endpoint.abandon(transfer, cause));
    started.clear();
    return endpoint.toException(failure);
  }

  /** What is wrong with the message that a receive has met. */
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

  /** Why a wait for this peer is hopeless. If it is time to, this asks the peer. */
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

  /** A peer has long been waiting for this rank, in this collective. */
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

  /** A peer has answered with its fault. */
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

  /** Where this rank's call of the same turn is remembered, or -1. */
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
