package dev.convene.comm;

import dev.convene.comm.memory.Span;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The division of a collective's data into one block for each rank. Each call sets it again. */
final class Blocks {
  private final int ranks;

  /** Where each block would start if there were no gaps, and the total at the end. */
  private long[] packedStarts = {};

  /** The program's own array, which is used only until the call that passed it returns. */
  private int @Nullable [] displacements;

  private long[] sorted = {};

  Blocks(int ranks) {
    this.ranks = ranks;
  }

  Blocks setEqual(long count) {
    long[] starts = reset();
    for (int rank = 0; rank <= ranks; rank++) {
      starts[rank] = rank * count;
    }
    return this;
  }

  /** Divides a total into nearly equal blocks. */
  Blocks setShares(long total) {
    long[] starts = reset();
    for (int rank = 0; rank <= ranks; rank++) {
      starts[rank] = total / ranks * rank + Math.min(rank, total % ranks);
    }
    return this;
  }

  /** Gives all elements to one rank. */
  Blocks setSingle(int owner, long total) {
    long[] starts = reset();
    for (int rank = 0; rank <= ranks; rank++) {
      starts[rank] = rank > owner ? total : 0;
    }
    return this;
  }

  /** With no displacements, the blocks lie in rank order with no gaps. */
  Blocks setCounts(int[] counts, int @Nullable [] places) {
    checkOneForEachRank(counts, "count");
    if (places != null) {
      checkOneForEachRank(places, "displacement");
    }
    long[] starts = reset();
    for (int rank = 0; rank < ranks; rank++) {
      starts[rank + 1] = starts[rank] + counts[rank];
    }
    displacements = places;
    return this;
  }

  /** Checks that the blocks cover exactly this data or, with displacements, lie within it. */
  Blocks checkFits(Span whole) {
    if (displacements == null && whole.count() != total()) {
      throw new IllegalArgumentException(
          "the blocks of %d ranks have %s in all, but the data has %d"
              .formatted(ranks, whole.element().amount(total()), whole.count()));
    }
    for (int rank = 0; displacements != null && rank < ranks; rank++) {
      if (start(rank) + count(rank) > whole.count()) {
        throw new IllegalArgumentException(
            "the block of rank %d has %s from index %d on, but the data has %d"
                .formatted(rank, whole.element().amount(count(rank)), start(rank), whole.count()));
      }
    }
    return this;
  }

  /** Checks that no element would be received twice. */
  Blocks checkDisjoint() {
    if (displacements == null) {
      return this;
    }
    sorted = sorted.length == 0 ? new long[ranks] : sorted;
    for (int rank = 0; rank < ranks; rank++) {
      sorted[rank] = start(rank) << Integer.SIZE | rank;
    }
    Arrays.sort(sorted);
    int before = -1;
    for (long entry : sorted) {
      int rank = (int) entry;
      if (count(rank) > 0 && before >= 0 && start(before) + count(before) > start(rank)) {
        throw new IllegalArgumentException(
            "the blocks to receive from ranks " + before + " and " + rank + " overlap");
      }
      before = count(rank) > 0 ? rank : before;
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
    int hash = 0;
    boolean equal = true;
    for (int rank = 0; rank < ranks; rank++) {
      hash = CollectiveSignature.digest(hash, count(rank));
      equal &= count(rank) == count(0);
    }
    return equal ? CollectiveSignature.NONE : hash;
  }

  boolean hasDisplacements() {
    return displacements != null;
  }

  long start(int rank) {
    return displacements == null ? packedStarts[rank] : displacements[rank];
  }

  /** The sum of the counts of the lower ranks. The rank may be one past the last. */
  long packedStart(int rank) {
    return packedStarts[rank];
  }

  long count(int rank) {
    return packedStarts[rank + 1] - packedStarts[rank];
  }

  long total() {
    return packedStarts[ranks];
  }

  private void checkOneForEachRank(int[] numbers, String what) {
    if (numbers.length != ranks) {
      throw new IllegalArgumentException(
          "there must be a %s for each of %d ranks, not %d".formatted(what, ranks, numbers.length));
    }
    for (int rank = 0; rank < ranks; rank++) {
      if (numbers[rank] < 0) {
        throw new IllegalArgumentException(
            "the " + what + " for rank " + rank + " is " + numbers[rank]);
      }
    }
  }

  private long[] reset() {
    displacements = null;
    if (packedStarts.length == 0) {
      packedStarts = new long[ranks + 1];
    }
    return packedStarts;
  }
}
