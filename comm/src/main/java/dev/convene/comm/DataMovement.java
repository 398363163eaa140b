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

  private final CollectiveContext context;
  private final Blocks shares;
  private final Span scratch = new Span();
  private final Span empty = new Span();

  DataMovement(CollectiveContext context) {
    this.context = context;
    shares = new Blocks(context.size);
  }

  /** After each round, a rank knows of twice as many ranks that have entered. */
  void barrier() {
    for (int distance = 1; distance < context.size; distance *= 2) {
      context.send(empty, 0, 0, context.ahead(distance));
      context.receiveAndAwait(empty, context.ahead(-distance));
    }
  }

  void broadcast(Span data, int root) {
    if (context.size > 2 && data.bytes() > MAX_TREE_BROADCAST_BYTES) {
      shares.setShares(data.count());
      if (context.rank == root) {
        sendBlocks(data, shares);
      } else {
        context.receive(data, shares.start(context.rank), shares.count(context.rank), root);
      }
      context.await();
      ringAllGather(data, shares, root);
      return;
    }
    int subtree = subtreeSize(root);
    if (context.rank != root) {
      context.receiveAndAwait(data, parent(root));
    }
    for (int distance = Integer.highestOneBit(subtree - 1); distance > 0; distance /= 2) {
      context.send(data, 0, data.count(), context.ahead(distance));
    }
    context.await();
  }

  /** Broadcasts bytes whose length only the root knows. */
  byte[] broadcast(byte[] bytes, int root) {
    int[] length = {bytes.length};
    broadcast(Span.of(length), root);
    byte[] copy = context.rank == root ? bytes : new byte[length[0]];
    broadcast(Span.of(copy), root);
    return copy;
  }

  /** Sends bytes to one rank, and receives bytes of any length from another. */
  byte[] exchange(byte[] bytes, int to, int source) {
    int[] lengths = {bytes.length, 0};
    context.send(Span.of(lengths), 0, 1, to);
    context.receive(Span.of(lengths), 1, 1, source);
    context.await();
    byte[] theirs = new byte[lengths[1]];
    context.send(Span.of(bytes), 0, bytes.length, to);
    context.receive(Span.of(theirs), 0, theirs.length, source);
    context.await();
    return theirs;
  }

  /** Only the root uses {@code all} and {@code blocks}. Unequal blocks go to it directly. */
  void gather(Span own, Span all, Blocks blocks, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int subtree = subtreeSize(root);
      Span.copy(own, 0, scratch.reserve(own.element(), subtree * count), 0, count);
      for (int distance = 1; distance < subtree; distance *= 2) {
        long below = Math.min(distance, subtree - distance) * count;
        context.receive(scratch, distance * count, below, context.ahead(distance));
      }
      context.await();
      if (context.rank == root) {
        rotate(scratch, all, root * count);
      } else {
        context.send(scratch, 0, subtree * count, parent(root));
      }
    } else if (context.rank == root) {
      // Copy the root's own block first: it may lie where another block will be received.
      Span.copy(own, 0, all, blocks.start(root), count);
      for (int step = 1; step < context.size; step++) {
        int source = context.ahead(step);
        context.receive(all, blocks.start(source), blocks.count(source), source);
      }
    } else {
      context.send(own, 0, count, root);
    }
    context.await();
  }

  /** The reverse of {@link #gather}. */
  void scatter(Span all, Blocks blocks, Span own, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int subtree = subtreeSize(root);
      scratch.reserve(own.element(), subtree * count);
      if (context.rank == root) {
        rotate(all, scratch, (context.size - root) * count);
      } else {
        context.receive(scratch, 0, subtree * count, parent(root));
        context.await();
      }
      for (int distance = Integer.highestOneBit(subtree - 1); distance > 0; distance /= 2) {
        long below = Math.min(distance, subtree - distance) * count;
        context.send(scratch, distance * count, below, context.ahead(distance));
      }
      Span.copy(scratch, 0, own, 0, count);
    } else if (context.rank == root) {
      sendBlocks(all, blocks);
      context.await();
      Span.copy(all, blocks.start(root), own, 0, count);
    } else {
      context.receive(own, 0, count, root);
    }
    context.await();
  }

  void allGather(Span own, Span all, Blocks blocks) {
    Span.copy(own, 0, all, blocks.start(context.rank), own.count());
    if (all.bytes() > MAX_BRUCK_ALL_GATHER_BYTES) {
      ringAllGather(all, blocks, NO_ROOT);
      return;
    }
    // Each rank has a run of blocks that starts with its own, and each round doubles that run.
    for (int distance = 1; distance < context.size; distance *= 2) {
      int run = Math.min(distance, context.size - distance);
      transferBlocks(all, blocks, context.rank, run, context.ahead(-distance), true);
      transferBlocks(all, blocks, context.ahead(distance), run, context.ahead(distance), false);
      context.await();
    }
  }

  /** Gathers a few numbers from each rank, to create a communicator. */
  long[] allGather(long... own) {
    long[] all = new long[own.length * context.size];
    allGather(Span.of(own), Span.of(all), shares.setEqual(own.length));
    return all;
  }

  void allToAll(Span out, Blocks outBlocks, Span in, Blocks inBlocks, boolean equal) {
    long count = outBlocks.count(context.rank);
    if (equal && isForwarded(count << out.element().shift)) {
      bruckAllToAll(out, in, count);
      return;
    }
    for (int step = 1; step < context.size; step++) {
      int to = context.ahead(step);
      int source = context.ahead(-step);
      context.send(out, outBlocks.start(to), outBlocks.count(to), to);
      context.receive(in, inBlocks.start(source), inBlocks.count(source), source);
      if (step % EXCHANGES_AT_ONCE == 0) {
        context.await();
      }
    }
    Span.copy(out, outBlocks.start(context.rank), in, inBlocks.start(context.rank), count);
    context.await();
  }

  /** A block travels in hops, whose lengths are the powers of two that sum to its distance. */
  private void bruckAllToAll(Span out, Span in, long count) {
    long sendArea = context.size * count;
    long receiveArea = 2 * sendArea;
    scratch.reserve(out.element(), 3 * sendArea);
    rotate(out, scratch, (context.size - context.rank) * count);
    for (int distance = 1; distance < context.size; distance *= 2) {
      long packed = 0;
      for (int block = distance; block < context.size; block = (block + 1) | distance) {
        Span.copy(scratch, block * count, scratch, sendArea + packed, count);
        packed += count;
      }
      context.send(scratch, sendArea, packed, context.ahead(distance));
      context.receive(scratch, receiveArea, packed, context.ahead(-distance));
      context.await();
      packed = 0;
      for (int block = distance; block < context.size; block = (block + 1) | distance) {
        Span.copy(scratch, receiveArea + packed, scratch, block * count, count);
        packed += count;
      }
    }
    for (int block = 0; block < context.size; block++) {
      Span.copy(scratch, block * count, in, context.ahead(-block) * count, count);
    }
  }

  /**
   * Each rank starts with its own block, and forwards the block that it received last.
   *
   * @param root a rank that already has all blocks, or {@link #NO_ROOT}
   */
  private void ringAllGather(Span all, Blocks blocks, int root) {
    for (int step = 0; step < context.size - 1; step++) {
      int outgoing = context.ahead(-step);
      int incoming = context.ahead(-step - 1);
      if (context.ahead(1) != root) {
        context.send(all, blocks.start(outgoing), blocks.count(outgoing), context.ahead(1));
      }
      if (context.rank != root) {
        context.receive(all, blocks.start(incoming), blocks.count(incoming), context.ahead(-1));
      }
      context.await();
    }
  }

  /** Sends or receives consecutive blocks, in two messages if they wrap past the last rank. */
  private void transferBlocks(
      Span all, Blocks blocks, int first, int run, int other, boolean sends) {
    int end = Math.min(first + run, context.size);
    long count = blocks.start(end) - blocks.start(first);
    if (sends) {
      context.send(all, blocks.start(first), count, other);
    } else {
      context.receive(all, blocks.start(first), count, other);
    }
    if (first + run > end) {
      transferBlocks(all, blocks, 0, first + run - end, other, sends);
    }
  }

  private void sendBlocks(Span all, Blocks blocks) {
    for (int step = 1; step < context.size; step++) {
      int to = context.ahead(step);
      context.send(all, blocks.start(to), blocks.count(to), to);
    }
  }

  /**
   * The size of this rank's subtree of the binomial tree. The subtree is this rank and those that
   * follow it.
   */
  private int subtreeSize(int root) {
    int relativeRank = context.ahead(-root);
    return relativeRank == 0
        ? context.size
        : Math.min(Integer.lowestOneBit(relativeRank), context.size - relativeRank);
  }

  private int parent(int root) {
    return context.ahead(-Integer.lowestOneBit(context.ahead(-root)));
  }

  /** Whether blocks of this size go through other ranks, to save rounds. */
  private boolean isForwarded(long blockBytes) {
    return context.size >= MIN_FORWARDING_RANKS && blockBytes <= MAX_FORWARDED_BLOCK_BYTES;
  }

  /** Copies the source so that its first element lands at index {@code to}, wrapping around. */
  private static void rotate(Span source, Span target, long to) {
    long head = source.count() - to;
    Span.copy(source, 0, target, to, head);
    Span.copy(source, head, target, 0, to);
  }
}
