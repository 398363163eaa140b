package mpi;

import dev.convene.comm.Collectives;
import dev.convene.comm.Communicator;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that only move data. They give comm bytes, since the ranks may describe the same
 * data by different datatypes. A null block means a call in place.
 */
final class MovementCalls {
  private final CollectiveCall call;
  private final Collectives comm;

  MovementCalls(CollectiveCall call) {
    this.call = call;
    comm = call.comm;
  }

  Request barrier() {
    if (!call.blocking) {
      return call.started(comm.barrierAsync(), Items.NONE);
    }
    comm.barrier();
    return call.finished(Items.NONE);
  }

  Request broadcast(Argument data, int root) {
    int from = call.root(root);
    Items items = root == MPI.PROC_NULL ? Items.NONE : data.items();
    MemorySegment bytes = call.isRoot(root) ? items.outgoing() : items.incoming();
    if (!call.blocking) {
      return call.started(comm.broadcastAsync(bytes, from), items);
    } else if (comm instanceof Communicator intra) {
      // MPI wants equal counts, but programs rely on Open MPI to accept a smaller one at the root.
      items.finishReceive(intra.broadcastAtMost(bytes, from));
      return call.finished(Items.NONE);
    }
    comm.broadcast(bytes, from);
    return call.finished(items);
  }

  Request gatherInPlace(Argument data, int root) {
    return gather(call.ownIndex() == root ? null : data, data, root);
  }

  Request gather(@Nullable Argument block, Argument each, int root) {
    int to = call.root(root);
    Items all = call.isRoot(root) ? each.items().times(call.peers) : Items.NONE;
    MemorySegment out =
        block == null
            ? each.items().block(call.ownIndex()).outgoing()
            : itemsOf(block, root).outgoingBeside(each.buffer());
    if (!call.blocking) {
      return call.started(comm.gatherAsync(out, all.incoming(), to), all);
    }
    comm.gather(out, all.incoming(), to);
    return call.finished(all);
  }

  Request gather(@Nullable Argument block, Blocks blocks, int root) {
    int to = call.root(root);
    checkInPlaceOnlyAtRoot(block, root);
    BlockLayout all = BlockLayout.incoming(atRoot(blocks, root), call.peers);
    MemorySegment out =
        block == null
            ? all.block(call.ownIndex()).outgoing()
            : itemsOf(block, root).outgoingBeside(blocks.buffer());
    if (!call.blocking) {
      return call.started(
          comm.gatherAsync(out, all.memory, all.counts, all.displacements, to), all);
    }
    comm.gather(out, all.memory, all.counts, all.displacements, to);
    return call.finished(all);
  }

  Request scatterInPlace(Argument data, int root) {
    return scatter(data, call.ownIndex() == root ? null : data, root);
  }

  Request scatter(Argument each, @Nullable Argument block, int root) {
    int from = call.root(root);
    Items all = call.isRoot(root) ? each.items().times(call.peers) : Items.NONE;
    Items in = block == null ? scratch(each.items()) : itemsOf(block, root);
    MemorySegment out = in.isIn(each.buffer()) ? all.copy() : all.outgoing();
    if (!call.blocking) {
      return call.started(comm.scatterAsync(out, in.incoming(), from), in);
    }
    comm.scatter(out, in.incoming(), from);
    return call.finished(in);
  }

  Request scatter(Blocks blocks, @Nullable Argument block, int root) {
    int from = call.root(root);
    checkInPlaceOnlyAtRoot(block, root);
    Items own = block == null ? Items.NONE : itemsOf(block, root);
    BlockLayout all =
        BlockLayout.outgoing(atRoot(blocks, root), call.peers, own.isIn(blocks.buffer()));
    Items in = block == null ? scratch(all.block(call.ownIndex())) : own;
    if (!call.blocking) {
      return call.started(
          comm.scatterAsync(all.memory, all.counts, all.displacements, in.incoming(), from), in);
    }
    comm.scatter(all.memory, all.counts, all.displacements, in.incoming(), from);
    return call.finished(in);
  }

  Request allGather(@Nullable Argument block, Argument each) {
    Items all = each.items().times(call.peers);
    MemorySegment out =
        block == null
            ? each.items().block(call.ownIndex()).outgoing()
            : block.items().outgoingBeside(each.buffer());
    if (!call.blocking) {
      return call.started(comm.allGatherAsync(out, all.incoming()), all);
    }
    comm.allGather(out, all.incoming());
    return call.finished(all);
  }

  Request allGather(@Nullable Argument block, Blocks blocks) {
    BlockLayout all = BlockLayout.incoming(blocks, call.peers);
    MemorySegment out =
        block == null
            ? all.block(call.ownIndex()).outgoing()
            : block.items().outgoingBeside(blocks.buffer());
    if (!call.blocking) {
      return call.started(comm.allGatherAsync(out, all.memory, all.counts, all.displacements), all);
    }
    comm.allGather(out, all.memory, all.counts, all.displacements);
    return call.finished(all);
  }

  Request allToAll(Argument sent, Argument received) {
    Items in = received.items().times(call.peers);
    MemorySegment out = sent.items().times(call.peers).outgoingBeside(received.buffer());
    if (!call.blocking) {
      return call.started(comm.allToAllAsync(out, in.incoming()), in);
    }
    comm.allToAll(out, in.incoming());
    return call.finished(in);
  }

  Request allToAll(Blocks sent, Blocks received) {
    BlockLayout out =
        BlockLayout.outgoing(sent, call.peers, Memory.isShared(sent.buffer(), received.buffer()));
    BlockLayout in = BlockLayout.incoming(received, call.peers);
    if (!call.blocking) {
      return call.started(
          comm.allToAllAsync(
              out.memory, out.counts, out.displacements, in.memory, in.counts, in.displacements),
          in);
    }
    comm.allToAll(
        out.memory, out.counts, out.displacements, in.memory, in.counts, in.displacements);
    return call.finished(in);
  }

  private Items itemsOf(Argument block, int root) {
    return call.hasBlock(root) ? block.items() : Items.NONE;
  }

  private Blocks atRoot(Blocks blocks, int root) {
    return call.isRoot(root) ? blocks : Blocks.NONE;
  }

  private void checkInPlaceOnlyAtRoot(@Nullable Argument block, int root) {
    if (block == null && !call.isRoot(root)) {
      throw new MpiError(MPI.ERR_ARG, "only the root may make this call in place");
    }
  }

  /** Takes the root's own block of a scatter in place, since the buffer may be read-only. */
  private static Items scratch(Items block) {
    return new Items(new byte[Math.toIntExact(block.bytes)], 0, block.bytes, TypeMap.BYTE);
  }
}
