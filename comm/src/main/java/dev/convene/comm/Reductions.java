package dev.convene.comm;

import dev.convene.comm.memory.Span;

/**
 * The collectives that combine.
 *
 * <p>First, neighbours pair up until a power of two is left: the core. Its members then combine at
 * distances 1, 2, 4 and so on, whole vectors if they are short, and ever smaller halves if not.
 * Every reduction thus groups its operands in the same way, and gives the same bits.
 */
final class Reductions {
  private static final int LONGEST_WHOLE = 8 << 10;

  /** Where the data must stay as it is, so much of it is copied and reduced at a time. */
  private static final int PIECE = 1 << 20;

  private final Team team;
  private final int core;
  private final int pairs;

  /** This rank's place in the core, or -1. */
  private final int place;

  private final Span scratch = new Span();
  private final Span piece = new Span();

  Reductions(Team team) {
    this.team = team;
    core = Integer.highestOneBit(team.size);
    pairs = team.size - core;
    place = team.rank >= 2 * pairs ? team.rank - pairs : team.rank % 2 == 0 ? team.rank / 2 : -1;
  }

  void allReduce(Span data, int width) {
    pairUp(data);
    if (place >= 0 && data.bytes() <= LONGEST_WHOLE) {
      for (int distance = 1; distance < core; distance *= 2) {
        exchangeAndFold(data, rankAt(place ^ distance), rankAt(place ^ distance));
      }
    } else if (place >= 0) {
      halve(data, width);
      regather(data, width);
    }
    if (place < 0) {
      team.receive(data, 0, data.count(), team.rank - 1);
    } else if (place < pairs) {
      team.send(data, 0, data.count(), team.rank + 1);
    }
    team.await();
  }

  /** Gives each rank its block of the result. The data is changed only if it is {@code result}. */
  void reduce(Span data, int width, Blocks wanted, Span result) {
    long from = 0;
    do {
      long count = pieceAt(data, from, width);
      Span.copy(data, from, scratch.reserve(data.element(), count), 0, count);
      pairUp(scratch);
      boolean whole = scratch.bytes() <= LONGEST_WHOLE;
      if (place >= 0 && whole) {
        climbTree(scratch);
      } else if (place >= 0) {
        halve(scratch, width);
      }
      deliver(from, whole ? 1 : core, width, wanted, result);
      from += count;
    } while (from < data.count());
  }

  /** An exclusive scan leaves rank 0's data as it is. */
  void scan(Span data, int width, boolean exclusive) {
    long from = 0;
    do {
      long count = pieceAt(data, from, width);
      piece.aimAt(data, from, count);
      for (int distance = 1; distance < team.size; distance *= 2) {
        exchangeAndFold(piece, team.rank + distance, team.rank - distance);
      }
      if (exclusive && exchange(piece, team.rank + 1, team.rank - 1)) {
        Span.copy(scratch, 0, piece, 0, count);
      }
      from += count;
    } while (from < data.count());
    piece.clear();
  }

  private void pairUp(Span data) {
    if (place < 0) {
      team.send(data, 0, data.count(), team.rank - 1);
      team.await();
    } else if (place < pairs) {
      team.receiveAndFold(data, 0, data.count(), team.rank + 1);
      team.await();
    }
  }

  private void exchangeAndFold(Span data, int to, int source) {
    if (exchange(data, to, source)) {
      team.fold(data, scratch, source);
    }
  }

  /** Receives into the scratch, and says whether it did. A rank that does not exist is skipped. */
  private boolean exchange(Span data, int to, int source) {
    if (to < team.size) {
      team.send(data, 0, data.count(), to);
    }
    if (source >= 0) {
      team.receiveAndAwait(scratch.reserve(data.element(), data.count()), source);
    } else {
      team.await();
    }
    return source >= 0;
  }

  /** Leaves the result with rank 0. */
  private void climbTree(Span data) {
    for (int distance = 1; distance < core && place % distance == 0; distance *= 2) {
      if ((place & distance) == 0) {
        team.receiveAndFold(data, 0, data.count(), rankAt(place ^ distance));
      } else {
        team.send(data, 0, data.count(), rankAt(place ^ distance));
      }
      team.await();
    }
  }

  /** Leaves each member of the core with its own part of the result. */
  private void halve(Span data, int width) {
    for (int distance = 1; distance < core; distance *= 2) {
      int other = place ^ distance;
      long theirs = edge(data, width, other, 2 * distance, false);
      long ours = edge(data, width, place, 2 * distance, false);
      team.send(data, theirs, edge(data, width, other, 2 * distance, true) - theirs, rankAt(other));
      team.receiveAndFold(
          data, ours, edge(data, width, place, 2 * distance, true) - ours, rankAt(other));
      team.await();
    }
  }

  /** Retraces {@link #halve}, so that each member has all parts. */
  private void regather(Span data, int width) {
    for (int distance = core / 2; distance > 0; distance /= 2) {
      int other = place ^ distance;
      long theirs = edge(data, width, other, 2 * distance, false);
      long ours = edge(data, width, place, 2 * distance, false);
      team.send(data, ours, edge(data, width, place, 2 * distance, true) - ours, rankAt(other));
      team.receive(
          data, theirs, edge(data, width, other, 2 * distance, true) - theirs, rankAt(other));
      team.await();
    }
  }

  /** Moves the parts of the scratch, which is the piece at {@code from}, to those who want them. */
  private void deliver(long from, int parts, int width, Blocks wanted, Span result) {
    long ours = wanted.start(team.rank) - from;
    for (int holder = 0; holder < parts && wanted.count(team.rank) > 0; holder++) {
      long start = Math.max(ours, edge(scratch, width, holder, parts, false));
      long end =
          Math.min(ours + wanted.count(team.rank), edge(scratch, width, holder, parts, true));
      if (start < end && holder == place) {
        Span.copy(scratch, start, result, start - ours, end - start);
      } else if (start < end) {
        team.receive(result, start - ours, end - start, rankAt(holder));
      }
    }
    if (place >= 0 && place < parts) {
      long heldStart = edge(scratch, width, place, parts, false);
      long heldEnd = edge(scratch, width, place, parts, true);
      for (int rank = 0; rank < team.size; rank++) {
        long start = Math.max(wanted.start(rank) - from, heldStart);
        long end = Math.min(wanted.start(rank + 1) - from, heldEnd);
        if (start < end && rank != team.rank) {
          team.send(scratch, start, end - start, rank);
        }
      }
    }
    team.await();
  }

  /** Where a member's part starts or ends, once the data has been halved into so many parts. */
  private static long edge(Span data, int width, int member, int parts, boolean end) {
    long low = 0;
    long high = data.count() / width;
    for (int distance = 1; distance < parts; distance *= 2) {
      long middle = (low + high) / 2;
      low = (member & distance) == 0 ? low : middle;
      high = (member & distance) == 0 ? middle : high;
    }
    return (end ? high : low) * width;
  }

  private static long pieceAt(Span data, long from, int width) {
    long records = Math.max(1, (PIECE >> data.element().shift) / width);
    return Math.min(records * width, data.count() - from);
  }

  private int rankAt(int member) {
    return member < pairs ? 2 * member : member + pairs;
  }
}
