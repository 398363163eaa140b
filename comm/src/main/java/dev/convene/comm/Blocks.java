package dev.convene.comm;

import dev.convene.comm.memory.Span;

/**
 * The division of a collective's data into one block for each rank, with no gaps. Each call sets it
 * again.
 */
final class Blocks {
  private final int ranks;
  private long[] starts = {};

  Blocks(int ranks) {
    this.ranks = ranks;
  }

  Blocks setEqual(long count) {
    for (int rank = 0; rank <= ranks; rank++) {
      table()[rank] = rank * count;
    }
    return this;
  }

  /** Divides a total into nearly equal blocks. */
  Blocks setShares(long total) {
    for (int rank = 0; rank <= ranks; rank++) {
      table()[rank] = total / ranks * rank + Math.min(rank, total % ranks);
    }
    return this;
  }

  /** Gives all elements to one rank. */
  Blocks setSingle(int owner, long total) {
    for (int rank = 0; rank <= ranks; rank++) {
      table()[rank] = rank > owner ? total : 0;
    }
    return this;
  }

  Blocks setCounts(int[] counts) {
    if (counts.length != ranks) {
      throw new IllegalArgumentException(
          "there must be a count for each of " + ranks + " ranks, not " + counts.length);
    }
    for (int rank = 0; rank < ranks; rank++) {
      if (counts[rank] < 0) {
        throw new IllegalArgumentException("the count for rank " + rank + " is " + counts[rank]);
      }
      table()[rank + 1] = starts[rank] + counts[rank];
    }
    return this;
  }

  /** Checks that the blocks cover exactly this data. */
  Blocks checkCovers(Span whole) {
    if (whole.count() != start(ranks)) {
      throw new IllegalArgumentException(
          "the blocks of %d ranks have %s in all, but the data has %d"
              .formatted(ranks, whole.element().amount(start(ranks)), whole.count()));
    }
    return this;
  }

  /** Checks that this data is the size of a rank's block. */
  Blocks checkBlock(int rank, Span block) {
    if (block.count() != count(rank)) {
      throw new IllegalArgumentException(
          "the block of rank %d has %s, but its data has %d"
              .formatted(rank, block.element().amount(count(rank)), block.count()));
    }
    return this;
  }

  /**
   * A hash of the counts for a {@link CollectiveSignature}, or {@link CollectiveSignature#NONE} if
   * they are all equal.
   */
  int digest() {
    long hash = 0;
    boolean equal = true;
    for (int rank = 0; rank < ranks; rank++) {
      hash = (hash + count(rank)) * 0x9e3779b97f4a7c15L;
      hash ^= hash >>> 32;
      equal &= count(rank) == count(0);
    }
    return equal ? CollectiveSignature.NONE : (int) (hash >>> 37);
  }

  long start(int rank) {
    return starts[rank];
  }

  long count(int rank) {
    return starts[rank + 1] - starts[rank];
  }

  private long[] table() {
    if (starts.length == 0) {
      starts = new long[ranks + 1];
    }
    return starts;
  }
}
