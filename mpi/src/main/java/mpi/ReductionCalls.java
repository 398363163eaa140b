package mpi;

import dev.convene.comm.Collectives;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that combine data. comm reduces in place, so the receive buffer first gets a copy
 * of the send buffer. For a call in place, the two are one object.
 */
final class ReductionCalls {
  private final CollectiveCall call;
  private final Collectives comm;

  ReductionCalls(CollectiveCall call) {
    this.call = call;
    comm = call.comm;
  }

  Request reduce(
      @Nullable Object sent, @Nullable Object received, int count, Datatype type, Op op, int root) {
    int to = call.root(root);
    Reduction reduction = root == MPI.PROC_NULL ? Reduction.UNUSED : op.on(type);
    Items out = call.hasBlock(root) ? new Items(sent, count, type) : Items.NONE;
    Items in = call.isRoot(root) ? new Items(received, count, type) : Items.NONE;
    Object data =
        call.isRoot(root)
            ? in.incomingFrom(out, reduction.element())
            : Items.typed(out.outgoing(), reduction.element());
    if (!call.blocking) {
      return call.started(comm.reduceAsync(data, reduction.op(), to), in);
    }
    comm.reduce(data, reduction.op(), to);
    return call.finished(in);
  }

  Request allReduce(
      @Nullable Object sent, @Nullable Object received, int count, Datatype type, Op op) {
    Reduction reduction = op.on(type);
    Items in = new Items(received, count, type);
    Object data = in.incomingFrom(new Items(sent, count, type), reduction.element());
    if (!call.blocking) {
      return call.started(comm.allReduceAsync(data, reduction.op()), in);
    }
    comm.allReduce(data, reduction.op());
    return call.finished(in);
  }

  Request scan(@Nullable Object sent, @Nullable Object received, int count, Datatype type, Op op) {
    Reduction reduction = op.on(type);
    Items in = new Items(received, count, type);
    Object data = in.incomingFrom(new Items(sent, count, type), reduction.element());
    if (!call.blocking) {
      return call.started(call.owner.intra().scanAsync(data, reduction.op()), in);
    }
    call.owner.intra().scan(data, reduction.op());
    return call.finished(in);
  }

  /** The receive buffer of rank 0 does not change. */
  Request exclusiveScan(
      @Nullable Object sent, @Nullable Object received, int count, Datatype type, Op op) {
    Reduction reduction = op.on(type);
    Items out = new Items(sent, count, type);
    Items in = comm.rank() == 0 ? Items.NONE : new Items(received, count, type);
    Object data =
        comm.rank() == 0
            ? Items.typed(out.copy(), reduction.element())
            : in.incomingFrom(out, reduction.element());
    if (!call.blocking) {
      return call.started(call.owner.intra().exclusiveScanAsync(data, reduction.op()), in);
    }
    call.owner.intra().exclusiveScan(data, reduction.op());
    return call.finished(in);
  }

  Request reduceScatter(
      @Nullable Object sent, @Nullable Object received, int count, Datatype type, Op op) {
    int[] counts = new int[comm.size()];
    Arrays.fill(counts, count);
    return reduceScatter(sent, received, counts, type, op);
  }

  Request reduceScatter(
      @Nullable Object sent, @Nullable Object received, int[] counts, Datatype type, Op op) {
    MpiError.checkLength(counts.length, comm.size(), "counts");
    Reduction reduction = op.on(type);
    Primitive element = reduction.element();
    TypeMap map = type.committedMap();
    int[] elements = new int[comm.size()];
    long total = 0;
    for (int rank = 0; rank < elements.length; rank++) {
      total += MpiError.checkCount(counts[rank]);
      elements[rank] = Math.toIntExact((counts[rank] * map.size) >> element.shift);
    }
    Items in = new Items(received, counts[comm.rank()], type);
    Object out = Items.typed(new Items(sent, 0, total, map).outgoingBeside(received), element);
    if (!call.blocking) {
      return call.started(
          comm.reduceScatterAsync(out, elements, in.incoming(element), reduction.op()), in);
    }
    comm.reduceScatter(out, elements, in.incoming(element), reduction.op());
    return call.finished(in);
  }
}
