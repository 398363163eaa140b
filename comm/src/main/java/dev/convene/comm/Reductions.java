package dev.convene.comm;

import dev.convene.comm.memory.Span;

/**
 * The collectives that combine data.
 *
 * <p>First, neighbouring ranks combine in pairs until a power of two of them is left. Those get
 * virtual ranks, and combine at distances 1, 2, 4 and so on. Short data is combined whole, by
 * recursive doubling or up a binomial tree. Long data uses recursive halving, as in Rabenseifner's
 * algorithm.
 *
 * <p>Both ways group the operands alike and keep them in rank order. So the results of reduce,
 * all-reduce and reduce-scatter are bitwise identical.
 */
final class Reductions {
  private static final int MAX_UNSPLIT_BYTES = 8 << 10;

  /**
   * A scan, and a reduction that must not change its input, work on this many bytes at a time. That
   * bounds the scratch memory.
   */
  private static final int PIECE_BYTES = 1 << 20;

  private final Schedule schedule;
  private final int powerOfTwo;
  private final int pairs;

  /** This rank's number among those left after the pairing, or -1. */
  private final int virtualRank;

  private final Span scratch = new Span();
  private final Span piece = new Span();

  Reductions(Schedule schedule) {
    this.schedule = schedule;
    powerOfTwo = Integer.highestOneBit(schedule.size);
    pairs = schedule.size - powerOfTwo;
    virtualRank =
        schedule.rank >= 2 * pairs
            ? schedule.rank - pairs
            : schedule.rank % 2 == 0 ? schedule.rank / 2 : -1;
  }

  void allReduce(Span data, int width) {
    pairUp(data);
    if (virtualRank >= 0 && data.bytes() <= MAX_UNSPLIT_BYTES) {
      for (int distance = 1; distance < powerOfTwo; distance *= 2) {
        exchangeAndReduce(data, rankAt(virtualRank ^ distance), rankAt(virtualRank ^ distance));
      }
    } else if (virtualRank >= 0) {
      halvingReduceScatter(data, width);
      doublingAllGather(data, width);
    }
    if (virtualRank < 0) {
      schedule.receive(data, 0, data.count(), schedule.rank - 1);
    } else if (virtualRank < pairs) {
      schedule.send(data, 0, data.count(), schedule.rank + 1);
    }
    schedule.await();
  }

  /** Gives each rank its block of the result. The data is changed only if it is {@code result}. */
  void reduce(Span data, int width, Blocks wanted, Span result) {
    long from = 0;
    do {
      long count = pieceLength(data, from, width);
      schedule.copy(data, from, scratch.reserve(data.element(), count), 0, count);
      pairUp(scratch);
      boolean whole = scratch.bytes() <= MAX_UNSPLIT_BYTES;
      if (virtualRank >= 0 && whole) {
        binomialReduce(scratch);
      } else if (virtualRank >= 0) {
        halvingReduceScatter(scratch, width);
      }
      deliver(from, whole ? 1 : powerOfTwo, width, wanted, result);
      from += count;
    } while (from < data.count());
  }

  /** An exclusive scan leaves rank 0's data as it is. */
  void scan(Span data, int width, boolean exclusive) {
    long from = 0;
    do {
      long count = pieceLength(data, from, width);
      piece.wrapRange(data, from, count);
      for (int distance = 1; distance < schedule.size; distance *= 2) {
        exchangeAndReduce(piece, schedule.rank + distance, schedule.rank - distance);
      }
      if (exclusive && exchange(piece, schedule.rank + 1, schedule.rank - 1)) {
        schedule.copy(scratch, 0, piece, 0, count);
      }
      from += count;
    } while (from < data.count());
    piece.clear();
  }

  private void pairUp(Span data) {
    if (virtualRank < 0) {
      schedule.send(data, 0, data.count(), schedule.rank - 1);
      schedule.await();
    } else if (virtualRank < pairs) {
      schedule.receiveAndReduce(data, 0, data.count(), schedule.rank + 1);
      schedule.await();
    }
  }

  private void exchangeAndReduce(Span data, int to, int source) {
    if (exchange(data, to, source)) {
      schedule.reduce(data, scratch, source);
      // The end of a round reports an Op that has thrown, before its result is sent on.
      schedule.await();
    }
  }

  /**
   * Sends the data and receives into the scratch, skipping a rank that does not exist. Returns
   * whether it received.
   */
  private boolean exchange(Span data, int to, int source) {
    if (to < schedule.size) {
      schedule.send(data, 0, data.count(), to);
    }
    if (source >= 0) {
      schedule.receiveAndAwait(scratch.reserve(data.element(), data.count()), source);
    } else {
      schedule.await();
    }
    return source >= 0;
  }

  /** Leaves the result with rank 0. */
  private void binomialReduce(Span data) {
    for (int distance = 1; distance < powerOfTwo && virtualRank % distance == 0; distance *= 2) {
      if ((virtualRank & distance) == 0) {
        schedule.receiveAndReduce(data, 0, data.count(), rankAt(virtualRank ^ distance));
      } else {
        schedule.send(data, 0, data.count(), rankAt(virtualRank ^ distance));
      }
      schedule.await();
    }
  }

  /** Leaves each virtual rank with its own part of the result. */
  private void halvingReduceScatter(Span data, int width) {
    for (int distance = 1; distance < powerOfTwo; distance *= 2) {
      int other = virtualRank ^ distance;
      long theirs = partBoundary(data, width, other, 2 * distance, false);
      long ours = partBoundary(data, width, virtualRank, 2 * distance, false);
      schedule.send(
          data,
          theirs,
          partBoundary(data, width, other, 2 * distance, true) - theirs,
          rankAt(other));
      schedule.receiveAndReduce(
          data,
          ours,
          partBoundary(data, width, virtualRank, 2 * distance, true) - ours,
          rankAt(other));
      schedule.await();
    }
  }

  /**
   * Reverses the steps of {@link #halvingReduceScatter}, so that each virtual rank has all parts.
   */
  private void doublingAllGather(Span data, int width) {
    for (int distance = powerOfTwo / 2; distance > 0; distance /= 2) {
      int other = virtualRank ^ distance;
      long theirs = partBoundary(data, width, other, 2 * distance, false);
      long ours = partBoundary(data, width, virtualRank, 2 * distance, false);
      schedule.send(
          data,
          ours,
          partBoundary(data, width, virtualRank, 2 * distance, true) - ours,
          rankAt(other));
      schedule.receive(
          data,
          theirs,
          partBoundary(data, width, other, 2 * distance, true) - theirs,
          rankAt(other));
      schedule.await();
    }
  }

  /**
   * Sends each rank its block of the result. The scratch holds the piece that starts at {@code
   * from}, spread over {@code parts} virtual ranks.
   */
  private void deliver(long from, int parts, int width, Blocks wanted, Span result) {
    long ours = wanted.start(schedule.rank) - from;
    for (int holder = 0; holder < parts && wanted.count(schedule.rank) > 0; holder++) {
      long start = Math.max(ours, partBoundary(scratch, width, holder, parts, false));
      long end =
          Math.min(
              ours + wanted.count(schedule.rank),
              partBoundary(scratch, width, holder, parts, true));
      if (start < end && holder == virtualRank) {
        schedule.copy(scratch, start, result, start - ours, end - start);
      } else if (start < end) {
        schedule.receive(result, start - ours, end - start, rankAt(holder));
      }
    }
    if (virtualRank >= 0 && virtualRank < parts) {
      long heldStart = partBoundary(scratch, width, virtualRank, parts, false);
      long heldEnd = partBoundary(scratch, width, virtualRank, parts, true);
      for (int rank = 0; rank < schedule.size; rank++) {
        long start = Math.max(wanted.start(rank) - from, heldStart);
        long end = Math.min(wanted.packedStart(rank + 1) - from, heldEnd);
        if (start < end && rank != schedule.rank) {
          schedule.send(scratch, start, end - start, rank);
        }
      }
    }
    schedule.await();
  }

  /** Where a virtual rank's part starts or ends, when the data is halved into this many parts. */
  private static long partBoundary(Span data, int width, int member, int parts, boolean end) {
    long low = 0;
    long high = data.count() / width;
    for (int distance = 1; distance < parts; distance *= 2) {
      long middle = (low + high) / 2;
      low = (member & distance) == 0 ? low : middle;
      high = (member & distance) == 0 ? middle : high;
    }
    return (end ? high : low) * width;
  }

  private static long pieceLength(Span data, long from, int width) {
    long records = Math.max(1, (PIECE_BYTES >> data.element().shift) / width);
    return Math.min(records * width, data.count() - from);
  }

  private int rankAt(int member) {
    return member < pairs ? 2 * member : member + pairs;
  }
}
