package dev.convene.comm;

import static dev.convene.comm.CollectiveSignature.NONE;
import static dev.convene.comm.CollectiveSignature.SECOND_SIDE;
import static dev.convene.comm.InterCommunicator.ROOT;
import static dev.convene.comm.PointToPoint.NO_RANK;

import dev.convene.comm.memory.Span;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Plans the collectives of an {@link InterCommunicator}. A broadcast or a reduction runs within a
 * side as in a communicator, and rank 0 of that side, its leader, talks to the other side. Blocks
 * go directly to their receivers.
 */
final class InterPlanner extends CollectivePlanner {
  private static final int LEADER = 0;

  private final int remoteSize;
  private final boolean isFirstSide;
  private final Blocks outBlocks;
  private final Blocks inBlocks;
  private final Blocks localBlocks;
  private final Blocks toLeader;
  private final Span ourResult = new Span();
  private final Span theirResult = new Span();

  InterPlanner(InterCommunicator owner, Schedule schedule) {
    super(owner, schedule);
    remoteSize = owner.remoteSize();
    isFirstSide = owner.isFirstSide();
    outBlocks = new Blocks(remoteSize);
    inBlocks = new Blocks(remoteSize);
    localBlocks = new Blocks(schedule.size);
    toLeader = new Blocks(schedule.size);
  }

  @Override
  void barrier() {
    Span nothing = new Span();
    schedule.begin(call, NONE);
    movement.barrier();
    exchangeWithRemoteLeader(nothing, nothing);
    movement.broadcast(nothing, LEADER);
  }

  @Override
  void broadcast(Object data, int root) {
    if (isIdle(root)) {
      return;
    }
    Span span = root == ROOT ? resolveOut(data) : resolveIn(data);
    schedule.begin(call, null, span.element(), span.count(), agreedRoot(root));
    if (root == ROOT) {
      schedule.send(span, 0, span.count(), remote(LEADER));
      schedule.await();
    } else {
      if (isLeader()) {
        schedule.receiveAndAwait(span, remote(root));
      }
      movement.broadcast(span, LEADER);
    }
  }

  @Override
  void reduce(Object data, Op op, int root) {
    if (isIdle(root)) {
      return;
    }
    Span span = root == ROOT ? resolveIn(data) : resolveOut(data);
    checkOperands(data, span, op);
    schedule.begin(call, op, span.element(), span.count(), agreedRoot(root));
    if (root == ROOT) {
      schedule.receiveAndAwait(span, remote(LEADER));
    } else {
      reduceAtLeader(span, op);
      if (isLeader()) {
        schedule.send(ourResult, 0, span.count(), remote(root));
        schedule.await();
      }
    }
  }

  @Override
  void allReduce(Object data, Op op) {
    checkOperands(data, resolveIn(data), op);
    schedule.begin(call, op, in.element(), in.count(), NONE);
    reduceAtLeader(in, op);
    exchangeWithRemoteLeader(ourResult, in);
    movement.broadcast(in, LEADER);
  }

  @Override
  void reduceScatter(Object data, int @Nullable [] counts, Object block, Op op) {
    resolveDisjoint(data, block);
    checkSameElement();
    checkOperands(data, out, op);
    (counts == null ? localBlocks.setEqual(in.count()) : localBlocks.setCounts(counts, null))
        .checkBlock(schedule.rank, in)
        .checkFits(out);
    schedule.begin(call, op, out.element(), out.count(), NONE);
    reduceAtLeader(out, op);
    exchangeWithRemoteLeader(ourResult, theirResult.reserve(out.element(), ourResult.count()));
    movement.scatter(theirResult, localBlocks, in, false, LEADER);
  }

  @Override
  void gather(
      Object block,
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      int root) {
    if (isIdle(root)) {
      return;
    } else if (root == ROOT) {
      resolveIn(atRoot(all));
      divide(in, inBlocks, isCounted() ? atRoot(counts) : null, displacements).checkDisjoint();
      schedule.begin(call, agreedRoot(root));
      receiveBlocks();
    } else {
      resolveOut(block);
      schedule.begin(call, agreedRoot(root));
      schedule.send(out, 0, out.count(), remote(root));
    }
    schedule.await();
  }

  @Override
  void scatter(
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      Object block,
      int root) {
    if (isIdle(root)) {
      return;
    } else if (root == ROOT) {
      resolveOut(atRoot(all));
      divide(out, outBlocks, isCounted() ? atRoot(counts) : null, displacements);
      schedule.begin(call, agreedRoot(root));
      sendBlocks();
    } else {
      resolveIn(block);
      schedule.begin(call, agreedRoot(root));
      schedule.receive(in, 0, in.count(), remote(root));
    }
    schedule.await();
  }

  @Override
  void allGather(
      Object block, Object all, int @Nullable [] counts, int @Nullable [] displacements) {
    resolveDisjoint(block, all);
    divide(in, inBlocks, counts, displacements).checkDisjoint();
    schedule.begin(call, NONE);
    receiveBlocks();
    for (int rank = 0; rank < remoteSize; rank++) {
      schedule.send(out, 0, out.count(), remote(rank));
    }
    schedule.await();
  }

  @Override
  void allToAll(
      Object outgoing,
      int @Nullable [] outCounts,
      int @Nullable [] outDisplacements,
      Object incoming,
      int @Nullable [] inCounts,
      int @Nullable [] inDisplacements) {
    resolveDisjoint(outgoing, incoming);
    divide(out, outBlocks, outCounts, outDisplacements);
    divide(in, inBlocks, inCounts, inDisplacements).checkDisjoint();
    schedule.begin(call, NONE);
    receiveBlocks();
    sendBlocks();
    schedule.await();
  }

  /** A few numbers of each rank of this side, and then of the other, to create a communicator. */
  long[] allGatherBothSides(long... own) {
    schedule.begin(call, NONE);
    long[] ours = movement.allGather(own);
    long[] all = Arrays.copyOf(ours, ours.length + own.length * remoteSize);
    Span theirs = new Span().wrapRange(Span.of(all), ours.length, all.length - ours.length);
    exchangeWithRemoteLeader(Span.of(ours), theirs);
    movement.broadcast(theirs, LEADER);
    return all;
  }

  /** Checks the root. The root's neighbours on its own side only count the call. */
  private boolean isIdle(int root) {
    if (root == NO_RANK) {
      schedule.begin(call, NONE);
    } else if (root != ROOT) {
      owner.peers.checkRank(root, "root");
      if (CallTracer.ON) {
        CallTracer.get().setRoot(root);
      }
    }
    return root == NO_RANK;
  }

  /** The root's side and its rank there, as a number on which both sides agree. */
  private int agreedRoot(int root) {
    boolean onFirstSide = (root == ROOT) == isFirstSide;
    return (root == ROOT ? schedule.rank : root) + (onFirstSide ? 0 : SECOND_SIDE);
  }

  private int remote(int rank) {
    return schedule.size + rank;
  }

  private boolean isLeader() {
    return schedule.rank == LEADER;
  }

  private void reduceAtLeader(Span data, Op op) {
    ourResult.reserve(data.element(), isLeader() ? data.count() : 0);
    reductions.reduce(data, op.width, toLeader.setSingle(LEADER, data.count()), ourResult);
  }

  private void exchangeWithRemoteLeader(Span outgoing, Span incoming) {
    if (isLeader()) {
      schedule.send(outgoing, 0, outgoing.count(), remote(LEADER));
      schedule.receiveAndAwait(incoming, remote(LEADER));
    }
  }

  private Blocks divide(
      Span all, Blocks blocks, int @Nullable [] counts, int @Nullable [] displacements) {
    return (counts == null
            ? blocks.setEqual(all.count() / remoteSize)
            : blocks.setCounts(counts, displacements))
        .checkFits(all);
  }

  private void sendBlocks() {
    for (int rank = 0; rank < remoteSize; rank++) {
      schedule.send(out, outBlocks.start(rank), outBlocks.count(rank), remote(rank));
    }
  }

  private void receiveBlocks() {
    for (int rank = 0; rank < remoteSize; rank++) {
      schedule.receive(in, inBlocks.start(rank), inBlocks.count(rank), remote(rank));
    }
  }

  private void resolveDisjoint(Object outgoing, Object incoming) {
    PointToPoint.checkNoOverlap(resolveOut(outgoing), resolveIn(incoming));
  }
}
