package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.Member;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that both kinds of communicator have. {@link InterCommunicator} says what they
 * mean between two groups.
 *
 * <p>All ranks must call the same collectives in the same order, with the same root, operation and
 * type. Data is as {@link PointToPoint} describes it, and its length is its count. Where there is a
 * block for each rank, the blocks lie in rank order with no gaps, unless displacements give their
 * first indices. The block of a gather or a scatter may be a part of {@code all}; otherwise what is
 * sent and what is received must not overlap.
 *
 * <p>A non-blocking collective matches only the same non-blocking call on the other ranks. Any
 * number of them may be under way, beside blocking ones, and they may be awaited in any order. The
 * arrays of counts and displacements may be changed as soon as the call has returned.
 */
public abstract sealed class Collectives extends PointToPoint implements TypedCollectives
    permits Communicator, InterCommunicator {
  private boolean inCollective;

  /** The planner of a finished non-blocking collective, kept for its scratch memory. */
  private @Nullable CollectivePlanner spare;

  Collectives(Session session, CommTable.Entry entry, List<Member> local, List<Member> addressed) {
    super(session, entry, local, addressed);
  }

  /** Starts a {@link #barrier}. */
  public final Request barrierAsync() {
    return start(ApiCall.BARRIER_ASYNC, CollectivePlanner::barrier);
  }

  @Override
  public final void broadcast(Object data, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.BROADCAST)) {
      planner.broadcast(data, root);
    }
  }

  /** Starts {@link #broadcast(Object, int)}. */
  public final Request broadcastAsync(Object data, int root) {
    return start(ApiCall.BROADCAST_ASYNC, planner -> planner.broadcast(data, root));
  }

  @Override
  public final void reduce(Object data, Op op, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.REDUCE)) {
      planner.reduce(data, op, root);
    }
  }

  /** Starts {@link #reduce(Object, Op, int)}. */
  public final Request reduceAsync(Object data, Op op, int root) {
    return start(ApiCall.REDUCE_ASYNC, planner -> planner.reduce(data, op, root));
  }

  @Override
  public final void allReduce(Object data, Op op) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_REDUCE)) {
      planner.allReduce(data, op);
    }
  }

  /** Starts {@link #allReduce(Object, Op)}. */
  public final Request allReduceAsync(Object data, Op op) {
    return start(ApiCall.ALL_REDUCE_ASYNC, planner -> planner.allReduce(data, op));
  }

  @Override
  public final void reduceScatter(Object data, Object block, Op op) {
    try (CollectivePlanner planner = blocking(ApiCall.REDUCE_SCATTER)) {
      planner.reduceScatter(data, null, block, op);
    }
  }

  /** Starts {@link #reduceScatter(Object, Object, Op)}. */
  public final Request reduceScatterAsync(Object data, Object block, Op op) {
    return start(
        ApiCall.REDUCE_SCATTER_ASYNC, planner -> planner.reduceScatter(data, null, block, op));
  }

  /** As {@link #reduceScatter(Object, Object, Op)}, with a count for each rank's block. */
  public final void reduceScatter(Object data, int[] counts, Object block, Op op) {
    try (CollectivePlanner planner = blocking(ApiCall.REDUCE_SCATTER)) {
      planner.reduceScatter(data, counts, block, op);
    }
  }

  /** Starts {@link #reduceScatter(Object, int[], Object, Op)}. */
  public final Request reduceScatterAsync(Object data, int[] counts, Object block, Op op) {
    return start(
        ApiCall.REDUCE_SCATTER_ASYNC, planner -> planner.reduceScatter(data, counts, block, op));
  }

  @Override
  public final void gather(Object block, @Nullable Object all, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.GATHER)) {
      planner.gather(block, all, null, null, root);
    }
  }

  /** Starts {@link #gather(Object, Object, int)}. */
  public final Request gatherAsync(Object block, @Nullable Object all, int root) {
    return start(ApiCall.GATHER_ASYNC, planner -> planner.gather(block, all, null, null, root));
  }

  /** Collects blocks with these counts. Only the root's {@code all} and counts are used. */
  public final void gather(Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.GATHER_V)) {
      planner.gather(block, all, counts, null, root);
    }
  }

  /** Starts {@link #gather(Object, Object, int[], int)}. */
  public final Request gatherAsync(
      Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    return start(ApiCall.GATHER_V_ASYNC, planner -> planner.gather(block, all, counts, null, root));
  }

  /** Collects blocks with these counts at these indices of the root's {@code all}. */
  public final void gather(
      Object block,
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      int root) {
    try (CollectivePlanner planner = blocking(ApiCall.GATHER_V)) {
      planner.gather(block, all, counts, displacements, root);
    }
  }

  /** Starts {@link #gather(Object, Object, int[], int[], int)}. */
  public final Request gatherAsync(
      Object block,
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      int root) {
    return start(
        ApiCall.GATHER_V_ASYNC, planner -> planner.gather(block, all, counts, displacements, root));
  }

  @Override
  public final void scatter(@Nullable Object all, Object block, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.SCATTER)) {
      planner.scatter(all, null, null, block, root);
    }
  }

  /** Starts {@link #scatter(Object, Object, int)}. */
  public final Request scatterAsync(@Nullable Object all, Object block, int root) {
    return start(ApiCall.SCATTER_ASYNC, planner -> planner.scatter(all, null, null, block, root));
  }

  /** Scatters blocks with these counts. Only the root's {@code all} and counts are used. */
  public final void scatter(@Nullable Object all, int @Nullable [] counts, Object block, int root) {
    try (CollectivePlanner planner = blocking(ApiCall.SCATTER_V)) {
      planner.scatter(all, counts, null, block, root);
    }
  }

  /** Starts {@link #scatter(Object, int[], Object, int)}. */
  public final Request scatterAsync(
      @Nullable Object all, int @Nullable [] counts, Object block, int root) {
    return start(
        ApiCall.SCATTER_V_ASYNC, planner -> planner.scatter(all, counts, null, block, root));
  }

  /** Scatters blocks with these counts from these indices of the root's {@code all}. */
  public final void scatter(
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      Object block,
      int root) {
    try (CollectivePlanner planner = blocking(ApiCall.SCATTER_V)) {
      planner.scatter(all, counts, displacements, block, root);
    }
  }

  /** Starts {@link #scatter(Object, int[], int[], Object, int)}. */
  public final Request scatterAsync(
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      Object block,
      int root) {
    return start(
        ApiCall.SCATTER_V_ASYNC,
        planner -> planner.scatter(all, counts, displacements, block, root));
  }

  @Override
  public final void allGather(Object block, Object all) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_GATHER)) {
      planner.allGather(block, all, null, null);
    }
  }

  /** Starts {@link #allGather(Object, Object)}. */
  public final Request allGatherAsync(Object block, Object all) {
    return start(ApiCall.ALL_GATHER_ASYNC, planner -> planner.allGather(block, all, null, null));
  }

  /** Collects blocks with these counts on every rank. */
  public final void allGather(Object block, Object all, int[] counts) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_GATHER_V)) {
      planner.allGather(block, all, counts, null);
    }
  }

  /** Starts {@link #allGather(Object, Object, int[])}. */
  public final Request allGatherAsync(Object block, Object all, int[] counts) {
    return start(
        ApiCall.ALL_GATHER_V_ASYNC, planner -> planner.allGather(block, all, counts, null));
  }

  /** Collects blocks with these counts at these indices, which each rank chooses for itself. */
  public final void allGather(Object block, Object all, int[] counts, int[] displacements) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_GATHER_V)) {
      planner.allGather(block, all, counts, displacements);
    }
  }

  /** Starts {@link #allGather(Object, Object, int[], int[])}. */
  public final Request allGatherAsync(Object block, Object all, int[] counts, int[] displacements) {
    return start(
        ApiCall.ALL_GATHER_V_ASYNC,
        planner -> planner.allGather(block, all, counts, displacements));
  }

  @Override
  public final void allToAll(Object outgoing, Object incoming) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_TO_ALL)) {
      planner.allToAll(outgoing, null, null, incoming, null, null);
    }
  }

  /** Starts {@link #allToAll(Object, Object)}. */
  public final Request allToAllAsync(Object outgoing, Object incoming) {
    return start(
        ApiCall.ALL_TO_ALL_ASYNC,
        planner -> planner.allToAll(outgoing, null, null, incoming, null, null));
  }

  /** As {@link #allToAll(Object, Object)}, with a count for each block. */
  public final void allToAll(Object outgoing, int[] outCounts, Object incoming, int[] inCounts) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_TO_ALL_V)) {
      planner.allToAll(
          outgoing, requireNonNull(outCounts), null, incoming, requireNonNull(inCounts), null);
    }
  }

  /** Starts {@link #allToAll(Object, int[], Object, int[])}. */
  public final Request allToAllAsync(
      Object outgoing, int[] outCounts, Object incoming, int[] inCounts) {
    return start(
        ApiCall.ALL_TO_ALL_V_ASYNC,
        planner ->
            planner.allToAll(
                outgoing,
                requireNonNull(outCounts),
                null,
                incoming,
                requireNonNull(inCounts),
                null));
  }

  /** As {@link #allToAll(Object, Object)}, with a count and a first index for each block. */
  public final void allToAll(
      Object outgoing,
      int[] outCounts,
      int[] outDisplacements,
      Object incoming,
      int[] inCounts,
      int[] inDisplacements) {
    try (CollectivePlanner planner = blocking(ApiCall.ALL_TO_ALL_V)) {
      planner.allToAll(
          outgoing,
          requireNonNull(outCounts),
          outDisplacements,
          incoming,
          requireNonNull(inCounts),
          inDisplacements);
    }
  }

  /** Starts {@link #allToAll(Object, int[], int[], Object, int[], int[])}. */
  public final Request allToAllAsync(
      Object outgoing,
      int[] outCounts,
      int[] outDisplacements,
      Object incoming,
      int[] inCounts,
      int[] inDisplacements) {
    return start(
        ApiCall.ALL_TO_ALL_V_ASYNC,
        planner ->
            planner.allToAll(
                outgoing,
                requireNonNull(outCounts),
                outDisplacements,
                incoming,
                requireNonNull(inCounts),
                inDisplacements));
  }

  abstract CollectivePlanner newPlanner(Schedule schedule);

  /** Records the steps that {@code plan} gives, and starts them. */
  final Request start(ApiCall call, Consumer<CollectivePlanner> plan) {
    beginCollective(call);
    try (CollectivePlanner planner =
        spare == null ? newPlanner(new ScheduleRecorder(collectives)) : spare) {
      spare = null;
      planner.call = call;
      plan.accept(planner);
      NonBlockingCollective started =
          new NonBlockingCollective(
              this, (ScheduleRecorder) planner.schedule, () -> spare = planner);
      endpoint.progress.start(started);
      return new Request(this, started);
    }
  }

  final void beginCollective(ApiCall call) {
    begin(call);
    if (inCollective) {
      end();
      throw new IllegalStateException(
          "cannot call " + call.method() + ": another thread is in a collective on " + this);
    }
    inCollective = true;
    if (CallTracer.ON) {
      CallTracer.get().beginCollective();
    }
  }

  final void endCollective() {
    inCollective = false;
    end();
  }
}
