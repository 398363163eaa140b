package dev.convene.comm;

import static dev.convene.comm.CollectiveSignature.NONE;

import dev.convene.buffer.Buffer;
import dev.convene.comm.memory.Span;
import org.jspecify.annotations.Nullable;

/** Plans the collectives of a {@link Communicator}. */
final class IntraPlanner extends CollectivePlanner {
  private final NeighborExchange neighbors;
  private final Blocks outBlocks;
  private final Blocks inBlocks;

  IntraPlanner(Communicator owner, Schedule schedule) {
    super(owner, schedule);
    neighbors = new NeighborExchange(owner, schedule);
    outBlocks = new Blocks(schedule.size);
    inBlocks = new Blocks(schedule.size);
  }

  @Override
  void barrier() {
    schedule.begin(call, NONE);
    movement.barrier();
  }

  @Override
  void broadcast(Object data, int root) {
    boolean isRoot = isRoot(root);
    if (data instanceof Buffer typed && !call.isNonBlockingCollective()) {
      schedule.begin(call, root);
      byte[] bytes = movement.broadcast(isRoot ? typed.toByteArray() : new byte[0], root);
      typed.load(isRoot ? new byte[0] : bytes);
      if (CallTracer.ON) {
        CallTracer.get().addBytes(bytes.length);
      }
    } else {
      Span span = isRoot ? resolveOut(data) : resolveIn(data);
      schedule.begin(call, null, span.element(), span.count(), root);
      movement.broadcast(span, root);
    }
  }

  long broadcastAtMost(Object data, int root) {
    Span span = isRoot(root) ? resolveOut(data) : resolveIn(data);
    if (!DataMovement.isShortBroadcast(span)) {
      broadcast(data, root);
      return span.count();
    }
    schedule.begin(call, null, span.element(), NONE, root);
    return movement.broadcastAtMost(span, root);
  }

  @Override
  void reduce(Object data, Op op, int root) {
    Span span = isRoot(root) ? resolveIn(data) : resolveOut(data);
    beginReduction(data, span, op, root);
    reductions.reduce(span, op.width, inBlocks.setSingle(root, span.count()), span);
  }

  @Override
  void allReduce(Object data, Op op) {
    beginReduction(data, resolveIn(data), op, NONE);
    reductions.allReduce(in, op.width);
  }

  @Override
  void reduceScatter(Object data, int @Nullable [] counts, Object block, Op op) {
    resolveDisjoint(data, block);
    blocks(counts, null, in).checkFits(out);
    beginReduction(data, out, op, inBlocks.digest());
    reductions.reduce(out, op.width, inBlocks, in);
  }

  void scan(Object data, Op op) {
    beginReduction(data, resolveIn(data), op, NONE);
    reductions.scan(in, op.width, call.blocking() == ApiCall.EXCLUSIVE_SCAN);
  }

  @Override
  void gather(
      Object block,
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      int root) {
    boolean equal = !isCounted();
    if (isRoot(root)) {
      resolve(block, atRoot(all));
      blocks(equal ? null : atRoot(counts), displacements, out).checkFits(in).checkDisjoint();
    } else {
      resolveOut(block);
    }
    schedule.begin(call, null, out.element(), equal ? out.count() : NONE, root);
    movement.gather(out, in, inBlocks, equal, root);
  }

  @Override
  void scatter(
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      Object block,
      int root) {
    boolean equal = !isCounted();
    if (isRoot(root)) {
      resolve(atRoot(all), block);
      blocks(equal ? null : atRoot(counts), displacements, in).checkFits(out);
    } else {
      resolveIn(block);
    }
    schedule.begin(call, null, in.element(), equal ? in.count() : NONE, root);
    movement.scatter(out, inBlocks, in, equal, root);
  }

  @Override
  void allGather(
      Object block, Object all, int @Nullable [] counts, int @Nullable [] displacements) {
    resolve(block, all);
    blocks(counts, displacements, out).checkFits(in).checkDisjoint();
    schedule.begin(call, null, in.element(), inBlocks.total(), inBlocks.digest());
    movement.allGather(out, in, inBlocks);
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
    if (outCounts == null || inCounts == null) {
      outBlocks.setEqual(out.count() / schedule.size).checkFits(out).checkFits(in);
      schedule.begin(call, null, out.element(), out.count(), NONE);
      movement.allToAll(out, outBlocks, in, outBlocks, true);
      return;
    }
    outBlocks.setCounts(outCounts, outDisplacements).checkFits(out);
    inBlocks.setCounts(inCounts, inDisplacements).checkFits(in).checkDisjoint();
    if (outCounts[schedule.rank] != inCounts[schedule.rank]) {
      throw new IllegalArgumentException("this rank's two counts for itself differ");
    }
    schedule.begin(call, null, out.element(), NONE, NONE);
    movement.allToAll(out, outBlocks, in, inBlocks, false);
  }

  /** See {@link NeighborExchange#plan}. */
  void exchange(
      int[] destinations,
      @Nullable Object[] outgoing,
      int[] sources,
      @Nullable Object[] incoming,
      boolean facing) {
    neighbors.plan(call, destinations, outgoing, sources, incoming, facing);
  }

  private void beginReduction(Object data, Span span, Op op, int root) {
    checkOperands(data, span, op);
    schedule.begin(call, op, span.element(), span.count(), root);
  }

  /** If the counts are null, all blocks have the size of {@code own}. */
  private Blocks blocks(int @Nullable [] counts, int @Nullable [] displacements, Span own) {
    return counts == null
        ? inBlocks.setEqual(own.count())
        : inBlocks.setCounts(counts, displacements).checkBlock(schedule.rank, own);
  }

  private boolean isRoot(int root) {
    if (CallTracer.ON) {
      CallTracer.get().setRoot(root);
    }
    return owner.peers.checkRank(root, "root") == schedule.rank;
  }

  private void resolve(Object outgoing, Object incoming) {
    resolveOut(outgoing);
    resolveIn(incoming);
    checkSameElement();
  }

  private void resolveDisjoint(Object outgoing, Object incoming) {
    resolve(outgoing, incoming);
    PointToPoint.checkNoOverlap(out, in);
  }
}
