package mpi;

import java.lang.foreign.MemorySegment;

/**
 * {@link Blocks} as comm takes them: one segment, with counts and displacements in bytes. If any
 * block has gaps, the segment is a packed copy of them all.
 */
final class BlockLayout implements Incoming {
  final int[] counts;
  final int[] displacements;
  final MemorySegment memory;

  private final Items[] blocks;
  private final boolean copied;

  private BlockLayout(Blocks argument, int ranks, boolean mustCopy) {
    blocks = argument.items(ranks);
    long low = Long.MAX_VALUE;
    long high = Long.MIN_VALUE;
    long total = 0;
    boolean inPlace = !mustCopy;
    for (Items block : blocks) {
      if (block.bytes > 0) {
        low = Math.min(low, block.start());
        high = Math.max(high, block.start() + block.bytes);
        total += block.bytes;
        inPlace &= block.isOneRun();
      }
    }
    copied = !inPlace || total == 0 || Math.max(total, high - low) > Integer.MAX_VALUE;
    memory =
        copied
            ? Items.allocate(total)
            : new Items(argument.buffer(), low, high - low, TypeMap.BYTE).outgoing();
    counts = new int[ranks];
    displacements = new int[ranks];
    for (int rank = 0, packed = 0; rank < ranks; packed += counts[rank++]) {
      counts[rank] = (int) blocks[rank].bytes;
      if (counts[rank] > 0) {
        displacements[rank] = copied ? packed : (int) (blocks[rank].start() - low);
      }
    }
  }

  /** With {@code mustCopy}, the call may overwrite the buffer while it sends. */
  static BlockLayout outgoing(Blocks argument, int ranks, boolean mustCopy) {
    BlockLayout layout = new BlockLayout(argument, ranks, mustCopy);
    for (int rank = 0; layout.copied && rank < ranks; rank++) {
      layout.blocks[rank].pack(layout.part(rank));
    }
    return layout;
  }

  static BlockLayout incoming(Blocks argument, int ranks) {
    BlockLayout layout = new BlockLayout(argument, ranks, false);
    for (int rank = 0; layout.copied && rank < ranks; rank++) {
      layout.blocks[rank].checkWritable();
    }
    return layout;
  }

  Items block(int rank) {
    return blocks[rank];
  }

  @Override
  public void finishReceive() {
    for (int rank = 0; copied && rank < blocks.length; rank++) {
      blocks[rank].unpack(part(rank));
    }
  }

  private MemorySegment part(int rank) {
    return memory.asSlice(displacements[rank], counts[rank]);
  }
}
