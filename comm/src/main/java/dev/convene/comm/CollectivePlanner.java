package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * Checks the arguments of a collective, and has an algorithm give its steps to a {@link Schedule}.
 * No step comes before the last check. A planner and its scratch memory serve one collective at a
 * time, and are reused.
 *
 * <p>Null counts mean equal blocks, and null displacements mean blocks with no gaps.
 */
abstract sealed class CollectivePlanner implements AutoCloseable
    permits IntraPlanner, InterPlanner {
  final Collectives owner;
  final Schedule schedule;
  final DataMovement movement;
  final Reductions reductions;
  final Span out = new Span();
  final Span in = new Span();

  /** The collective that is being planned. */
  ApiCall call = ApiCall.BARRIER;

  CollectivePlanner(Collectives owner, Schedule schedule) {
    this.owner = owner;
    this.schedule = schedule;
    movement = new DataMovement(schedule);
    reductions = new Reductions(schedule);
  }

  abstract void barrier();

  abstract void broadcast(Object data, int root);

  abstract void reduce(Object data, Op op, int root);

  abstract void allReduce(Object data, Op op);

  abstract void reduceScatter(Object data, int @Nullable [] counts, Object block, Op op);

  abstract void gather(
      Object block,
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      int root);

  abstract void scatter(
      @Nullable Object all,
      int @Nullable [] counts,
      int @Nullable [] displacements,
      Object block,
      int root);

  abstract void allGather(
      Object block, Object all, int @Nullable [] counts, int @Nullable [] displacements);

  abstract void allToAll(
      Object outgoing,
      int @Nullable [] outCounts,
      int @Nullable [] outDisplacements,
      Object incoming,
      int @Nullable [] inCounts,
      int @Nullable [] inDisplacements);

  /** Ends the call that the owner began. */
  @Override
  public void close() {
    if (CallTracer.ON) {
      CallTracer.get().endCollective(out, in);
    }
    out.clear();
    in.clear();
    owner.endCollective();
  }

  final Span resolveOut(Object data) {
    return owner.endpoint.resolver.resolve(out, data);
  }

  final Span resolveIn(Object data) {
    return owner.endpoint.resolver.resolveForReceive(in, data);
  }

  /** Whether the call has counts. In a gather or a scatter, only the root need pass them. */
  final boolean isCounted() {
    return switch (call.blocking()) {
      case GATHER_V, SCATTER_V, ALL_GATHER_V, ALL_TO_ALL_V -> true;
      default -> false;
    };
  }

  static void checkOperands(Object data, Span span, Op op) {
    if (span.element() == Element.BYTE && DataResolver.isUntyped(data)) {
      throw new IllegalArgumentException(
          "a reduction needs a type: use Slice.of(segment, layout), or a view such as asIntBuffer()");
    }
    op.check(span.element(), span.count());
  }

  final void checkSameElement() {
    if (out.element() != in.element()) {
      throw new IllegalArgumentException(
          "cannot send " + out.element() + "s and receive " + in.element() + "s in one collective");
    }
  }

  static <T> T atRoot(@Nullable T argument) {
    if (argument == null) {
      throw new IllegalArgumentException("only ranks other than the root may pass null");
    }
    return argument;
  }
}
