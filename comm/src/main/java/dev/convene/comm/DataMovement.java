package dev.convene.comm;

import dev.convene.comm.memory.Span;

/**
 * The collectives that move data without combining it.
 *
 * <pre>
 *             short data (log n rounds)   long data (no rank receives a byte twice)
 * barrier     dissemination
 * broadcast   binomial tree               scatter, then ring all-gather
 * gather      binomial tree               directly to the root
 * scatter     binomial tree               directly from the root
 * all-gather  Bruck                       ring
 * all-to-all  Bruck                       pairwise exchange
 * </pre>
 *
 * <p>All ranks must choose the same algorithm, so the choice uses only values that all of them
 * know.
 */
final class DataMovement {
  private static final int MAX_TREE_BROADCAST_BYTES = 256 << 10;
  private static final int MAX_BRUCK_ALL_GATHER_BYTES = 256 << 10;
  private static final int MAX_FORWARDED_BLOCK_BYTES = 256;
  private static final int MIN_FORWARDING_RANKS = 6;
  private static final int EXCHANGES_AT_ONCE = 16;
  private static final int NO_ROOT = -1;

  private final Schedule schedule;
  private final Blocks shares;
  private final Span scratch = new Span();
  private final Span empty = new Span();

  DataMovement(Schedule schedule) {
    this.schedule = schedule;
    shares = new Blocks(schedule.size);
  }

  /** After each round, a rank knows of twice as many ranks that have entered. */
  void barrier() {
    for (int distance = 1; distance < schedule.size; distance *= 2) {
      schedule.send(empty, 0, 0, schedule.ahead(distance));
      schedule.receiveAndAwait(empty, schedule.ahead(-distance));
    }
  }

  void broadcast(Span data, int root) {
    if (schedule.size > 2 && !isShortBroadcast(data)) {
      shares.setShares(data.count());
      if (schedule.rank == root) {
        sendBlocks(data, shares);
      } else {
        schedule.receive(data, shares.start(schedule.rank), shares.count(schedule.rank), root);
      }
      schedule.await();
      ringAllGather(data, shares, root);
      return;
    }
    if (schedule.rank != root) {
      schedule.receiveAndAwait(data, parent(root));
    }
    sendToChildren(data, data.count(), root);
  }

  /** Whether a broadcast of this data takes the tree on any number of ranks. */
  static boolean isShortBroadcast(Span data) {
    return data.bytes() <= MAX_TREE_BROADCAST_BYTES;
  }

  /** A short, blocking broadcast in which the root may have fewer elements. Returns their count. */
  long broadcastAtMost(Span data, int root) {
    long count =
        schedule.rank == root
            ? data.count()
            : ((CollectiveCall) schedule).receiveAtMost(data, parent(root));
    sendToChildren(data, count, root);
    return count;
  }

  private void sendToChildren(Span data, long count, int root) {
    for (int distance = Integer.highestOneBit(subtreeSize(root) - 1); distance > 0; distance /= 2) {
      schedule.send(data, 0, count, schedule.ahead(distance));
    }
    schedule.await();
  }

  /** Broadcasts bytes whose length only the root knows. */
  byte[] broadcast(byte[] bytes, int root) {
    int[] length = {bytes.length};
    broadcast(Span.of(length), root);
    byte[] copy = schedule.rank == root ? bytes : new byte[length[0]];
    broadcast(Span.of(copy), root);
    return copy;
  }

  /** Sends bytes to one rank, and receives bytes of any length from another. */
  byte[] exchange(byte[] bytes, int to, int source) {
    int[] lengths = {bytes.length, 0};
    schedule.send(Span.of(lengths), 0, 1, to);
    schedule.receive(Span.of(lengths), 1, 1, source);
    schedule.await();
    byte[] theirs = new byte[lengths[1]];
    schedule.send(Span.of(bytes), 0, bytes.length, to);
    schedule.receive(Span.of(theirs), 0, theirs.length, source);
    schedule.await();
    return theirs;
  }

  /** Only the root uses {@code all} and {@code blocks}. Unequal blocks go to it directly. */
  void gather(Span own, Span all, Blocks blocks, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int subtree = subtreeSize(root);
      schedule.copy(own, 0, scratch.reserve(own.element(), subtree * count), 0, count);
      for (int distance = 1; distance < subtree; distance *= 2) {
        long below = Math.min(distance, subtree - distance) * count;
        schedule.receive(scratch, distance * count, below, schedule.ahead(distance));
      }
      schedule.await();
      if (schedule.rank == root) {
        rotate(scratch, all, root * count);
      } else {
        schedule.send(scratch, 0, subtree * count, parent(root));
      }
    } else if (schedule.rank == root) {
      // Copy the root's own block first: it may lie where another block will be received.
      copyOwnBlock(own, 0, all, blocks.start(root), count);
      for (int step = 1; step < schedule.size; step++) {
        int source = schedule.ahead(step);
        schedule.receive(all, blocks.start(source), blocks.count(source), source);
      }
    } else {
      schedule.send(own, 0, count, root);
    }
    schedule.await();
  }

  /** The reverse of {@link #gather}. */
  void scatter(Span all, Blocks blocks, Span own, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int subtree = subtreeSize(root);
      scratch.reserve(own.element(), subtree * count);
      if (schedule.rank == root) {
        rotate(all, scratch, (schedule.size - root) * count);
      } else {
        schedule.receive(scratch, 0, subtree * count, parent(root));
        schedule.await();
      }
      for (int distance = Integer.highestOneBit(subtree - 1); distance > 0; distance /= 2) {
        long below = Math.min(distance, subtree - distance) * count;
        schedule.send(scratch, distance * count, below, schedule.ahead(distance));
      }
      schedule.copy(scratch, 0, own, 0, count);
    } else if (schedule.rank == root) {
      sendBlocks(all, blocks);
      schedule.await();
      copyOwnBlock(all, blocks.start(root), own, 0, count);
    } else {
      schedule.receive(own, 0, count, root);
    }
    schedule.await();
  }

  void allGather(Span own, Span all, Blocks blocks) {
    copyOwnBlock(own, 0, all, blocks.start(schedule.rank), own.count());
    if (blocks.total() << all.element().shift > MAX_BRUCK_ALL_GATHER_BYTES) {
      ringAllGather(all, blocks, NO_ROOT);
    } else if (!blocks.hasDisplacements()) {
      bruckAllGather(all, blocks);
    } else {
      // A message of several blocks must be consecutive in memory.
      scratch.reserve(all.element(), blocks.total());
      long ownStart = blocks.start(schedule.rank);
      schedule.copy(all, ownStart, scratch, blocks.packedStart(schedule.rank), own.count());
      bruckAllGather(scratch, blocks);
      for (int rank = 0; rank < schedule.size; rank++) {
        schedule.copy(
            scratch, blocks.packedStart(rank), all, blocks.start(rank), blocks.count(rank));
      }
    }
  }

  private void bruckAllGather(Span all, Blocks blocks) {
    // Each rank has a run of blocks that starts with its own, and each round doubles that run.
    for (int distance = 1; distance < schedule.size; distance *= 2) {
      int run = Math.min(distance, schedule.size - distance);
      transferBlocks(all, blocks, schedule.rank, run, schedule.ahead(-distance), true);
      transferBlocks(all, blocks, schedule.ahead(distance), run, schedule.ahead(distance), false);
      schedule.await();
    }
  }

  /** Gathers a few numbers from each rank, to create a communicator. */
  long[] allGather(long... own) {
    long[] all = new long[own.length * schedule.size];
    allGather(Span.of(own), Span.of(all), shares.setEqual(own.length));
    return all;
  }

  void allToAll(Span out, Blocks outBlocks, Span in, Blocks inBlocks, boolean equal) {
    long count = outBlocks.count(schedule.rank);
    if (equal && isForwarded(count << out.element().shift)) {
      bruckAllToAll(out, in, count);
      return;
    }
    for (int step = 1; step < schedule.size; step++) {
      int to = schedule.ahead(step);
      int source = schedule.ahead(-step);
      schedule.send(out, outBlocks.start(to), outBlocks.count(to), to);
      schedule.receive(in, inBlocks.start(source), inBlocks.count(source), source);
      if (step % EXCHANGES_AT_ONCE == 0) {
        schedule.await();
      }
    }
    schedule.copy(out, outBlocks.start(schedule.rank), in, inBlocks.start(schedule.rank), count);
    schedule.await();
  }

  /** A block travels in hops, whose lengths are the powers of two that sum to its distance. */
  private void bruckAllToAll(Span out, Span in, long count) {
    long sendArea = schedule.size * count;
    long receiveArea = 2 * sendArea;
    scratch.reserve(out.element(), 3 * sendArea);
    rotate(out, scratch, (schedule.size - schedule.rank) * count);
    for (int distance = 1; distance < schedule.size; distance *= 2) {
      long packed = 0;
      for (int block = distance; block < schedule.size; block = (block + 1) | distance) {
        schedule.copy(scratch, block * count, scratch, sendArea + packed, count);
        packed += count;
      }
      schedule.send(scratch, sendArea, packed, schedule.ahead(distance));
      schedule.receive(scratch, receiveArea, packed, schedule.ahead(-distance));
      schedule.await();
      packed = 0;
      for (int block = distance; block < schedule.size; block = (block + 1) | distance) {
        schedule.copy(scratch, receiveArea + packed, scratch, block * count, count);
        packed += count;
      }
    }
    for (int block = 0; block < schedule.size; block++) {
      schedule.copy(scratch, block * count, in, schedule.ahead(-block) * count, count);
    }
  }

  /**
   * Each rank starts with its own block, and forwards the block that it received last.
   *
   * @param root a rank that already has all blocks, or {@link #NO_ROOT}
   */
  private void ringAllGather(Span all, Blocks blocks, int root) {
    for (int step = 0; step < schedule.size - 1; step++) {
      int outgoing = schedule.ahead(-step);
      int incoming = schedule.ahead(-step - 1);
      if (schedule.ahead(1) != root) {
        schedule.send(all, blocks.start(outgoing), blocks.count(outgoing), schedule.ahead(1));
      }
      if (schedule.rank != root) {
        schedule.receive(all, blocks.start(incoming), blocks.count(incoming), schedule.ahead(-1));
      }
      schedule.await();
    }
  }

  /** Sends or receives consecutive blocks, in two messages if they wrap past the last rank. */
  private void transferBlocks(
      Span all, Blocks blocks, int first, int run, int other, boolean sends) {
    int end = Math.min(first + run, schedule.size);
    long count = blocks.packedStart(end) - blocks.packedStart(first);
    if (sends) {
      schedule.send(all, blocks.packedStart(first), count, other);
    } else {
      schedule.receive(all, blocks.packedStart(first), count, other);
    }
    if (first + run > end) {
      transferBlocks(all, blocks, 0, first + run - end, other, sends);
    }
  }

  /**
   * Copies between this rank's block and the data of all ranks, of which it may be a part. Memory
   * with gaps is copied a run at a time, and a run could overwrite one that is still to be read.
   */
  private void copyOwnBlock(Span source, long from, Span target, long to, long count) {
    if (!(source.isContiguous() && target.isContiguous()) && source.overlaps(target)) {
      schedule.copy(source, from, scratch.reserve(source.element(), count), 0, count);
      schedule.copy(scratch, 0, target, to, count);
    } else {
      schedule.copy(source, from, target, to, count);
    }
  }

  private void sendBlocks(Span all, Blocks blocks) {
    for (int step = 1; step < schedule.size; step++) {
      int to = schedule.ahead(step);
      schedule.send(all, blocks.start(to), blocks.count(to), to);
    }
  }

  /**
   * The size of this rank's subtree of the binomial tree. The subtree is this rank and those that
   * follow it.
   */
  private int subtreeSize(int root) {
    int relativeRank = schedule.ahead(-root);
    return relativeRank == 0
        ? schedule.size
        : Math.min(Integer.lowestOneBit(relativeRank), schedule.size - relativeRank);
  }

  private int parent(int root) {
    return schedule.ahead(-Integer.lowestOneBit(schedule.ahead(-root)));
  }

  /** Whether blocks of this size go through other ranks, to save rounds. */
  private boolean isForwarded(long blockBytes) {
    return schedule.size >= MIN_FORWARDING_RANKS && blockBytes <= MAX_FORWARDED_BLOCK_BYTES;
  }

  /** Copies the source so that its first element lands at index {@code to}, wrapping around. */
  private void rotate(Span source, Span target, long to) {
    long head = source.count() - to;
    schedule.copy(source, 0, target, to, head);
    schedule.copy(source, head, target, 0, to);
  }
}
