package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of one collective at a time. Its messages have the call's {@link
 * CollectiveSignature} as their tag, which each receive checks.
 */
final class CollectiveCall extends Schedule {
  private final CollectiveContext context;
  private final Endpoint endpoint;
  private final Reducer reducer = new Reducer();
  private final List<Transfer> round = new ArrayList<>();

  /** How many of the round's first transfers are known to be done. */
  private int done;

  private long signature;
  private long callCount;

  /** Whether the receive under way takes a message that is shorter than its data. */
  private boolean takesShorter;

  CollectiveCall(CollectiveContext context) {
    super(context.rank, context.size);
    this.context = context;
    endpoint = context.endpoint;
  }

  @Override
  void begin(ApiCall call, @Nullable Op op, Element element, long count, int root) {
    signature = context.begin(call, op, element, count, root);
    callCount = count;
    if (op != null) {
      reducer.prepare(op, element);
    }
  }

  @Override
  void send(Span data, long from, long count, int to) {
    Peer peer = context.peers.peer(to);
    endpoint.fastPath.data.wrapRange(data, from, count);
    if (!endpoint.fastPath.send(peer, context.id, signature, callCount)) {
      peer.send(start(data, from, count, to));
    }
  }

  @Override
  void receive(Span data, long from, long count, int source) {
    endpoint.matcher.post(start(data, from, count, source), false);
  }

  @Override
  void receiveAndAwait(Span data, int source) {
    if (round.isEmpty()) {
      endpoint.fastPath.data.wrapRange(data, 0, data.count());
      if (endpoint.fastPath.receive(context.peers.peer(source), context.id, signature, callCount)
          != FastPath.MISSED) {
        return;
      }
    }
    super.receiveAndAwait(data, source);
  }

  /** As {@link #receiveAndAwait}, for a message that may be shorter. Returns its count. */
  long receiveAtMost(Span data, int source) {
    endpoint.fastPath.data.wrapRange(data, 0, data.count());
    long count =
        endpoint.fastPath.receive(context.peers.peer(source), context.id, signature, callCount);
    if (count != FastPath.MISSED) {
      return count;
    }
    takesShorter = true;
    try {
      Transfer receive = start(data, 0, data.count(), source);
      endpoint.matcher.post(receive, false);
      endpoint.await(receive);
      count = ControlWord.count(receive.control);
      await();
      return count;
    } finally {
      takesShorter = false;
    }
  }

  @Override
  void receiveAndReduce(Span data, long from, long count, int source) {
    Transfer receive = start(data, from, count, source);
    receive.reducer = reducer.order(source < rank);
    endpoint.matcher.post(receive, false);
  }

  @Override
  void reduce(Span data, Span theirs, int source) {
    reducer.order(source < rank).accept(data, theirs);
  }

  @Override
  void copy(Span source, long from, Span target, long to, long count) {
    Span.copy(source, from, target, to, count);
  }

  @Override
  void await() {
    for (Transfer transfer = unfinished(); transfer != null; transfer = unfinished()) {
      endpoint.await(transfer);
    }
    CommFailure failure = endRound();
    if (failure != null) {
      throw endpoint.toException(failure);
    }
  }

  /** The transfer that the round waits for. Null if all are done, or if one has failed. */
  @Nullable Transfer unfinished() {
    for (; done < round.size(); done++) {
      Transfer transfer = round.get(done);
      if (!transfer.done) {
        return transfer;
      } else if (transfer.failure != null) {
        break;
      }
    }
    return null;
  }

  /** Ends a round that has no {@link #unfinished} transfer. Returns its failure, or null. */
  @Nullable CommFailure endRound() {
    Throwable thrown = reducer.thrown();
    if (done < round.size()) {
      return fail(requireNonNull(round.get(done).failure));
    } else if (thrown != null) {
      return fail(
          new CommFailure(
              Reason.OP_FAILED, "the Op of " + endpoint.self() + " threw " + thrown, thrown));
    }
    for (; done > 0; done--) {
      endpoint.release(round.removeLast());
    }
    return null;
  }

  /** Whether a receive of this call takes a message with this tag. */
  boolean accepts(long theirs) {
    return CollectiveSignature.mayMatch(signature, theirs);
  }

  /** Why a matched message does not belong to this call, or null if it does. */
  @Nullable CommFailure checkMatch(Transfer receive, long theirs, long theirCount) {
    Peer source = requireNonNull(receive.peer);
    if (theirs != signature || theirCount != callCount) {
      return context.mismatch(source, theirs, theirCount, signature, callCount);
    }
    Element sent = ControlWord.element(receive.control);
    Element wanted = receive.data.element();
    long spare = receive.data.bytes() - ControlWord.bytes(receive.control);
    if ((spare == 0 || (spare > 0 && takesShorter))
        && (sent == wanted || sent == Element.BYTE || wanted == Element.BYTE)) {
      return null;
    }
    return context.mismatch(
        "in %s, %s sent %s, but %s expected %s"
            .formatted(
                CollectiveSignature.describe(signature, callCount),
                source,
                sent.amount(ControlWord.count(receive.control)),
                endpoint.self(),
                sent == wanted ? receive.data.count() : wanted.amount(receive.data.count())));
  }

  /** Why a wait must fail, or null. With {@code ask}, it also sends the peer a query. */
  @Nullable CommFailure checkWait(Peer awaited, boolean ask) {
    for (int i = done; i < round.size(); i++) {
      CommFailure failure = round.get(i).failure;
      if (failure != null) {
        context.fail(failure);
      }
    }
    if (ask && context.failure() == null && awaited.outbox.isDrained()) {
      awaited.sendControl(
          ControlWord.COLLECTIVE_QUERY, context.id, signature, callCount, new byte[0]);
    }
    return context.failure();
  }

  /** Fails this collective and all later ones. Returns the communicator's first failure. */
  private CommFailure fail(CommFailure cause) {
    round.forEach(transfer -> endpoint.abandon(transfer, cause));
    round.clear();
    done = 0;
    return context.fail(cause);
  }

  private Transfer start(Span data, long from, long count, int other) {
    Transfer transfer = endpoint.acquire();
    transfer.data.wrapRange(data, from, count);
    transfer.contextId = context.id;
    transfer.tag = signature;
    transfer.collectiveCount = callCount;
    transfer.peer = context.peers.peer(other);
    transfer.collective = this;
    round.add(transfer);
    return transfer;
  }
}
