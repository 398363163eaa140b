package dev.convene.comm;

import dev.convene.comm.memory.Span;

/**
 * The collectives that only move data. Short data takes a logarithmic number of rounds; long data
 * takes the way on which no rank sends or receives a byte twice.
 */
final class Movements {
  private static final int LONGEST_TREE_BROADCAST = 256 << 10;
  private static final int LONGEST_DOUBLED_GATHER = 256 << 10;
  private static final int LONGEST_FORWARDED_BLOCK = 256;
  private static final int FEWEST_FORWARDING_RANKS = 6;
  private static final int EXCHANGES_AT_ONCE = 16;
  private static final int NOBODY = -1;

  private final Team team;
  private final Blocks shares;
  private final Span scratch = new Span();
  private final Span nothing = new Span();

  Movements(Team team) {
    this.team = team;
    shares = new Blocks(team.size);
  }

  /** By dissemination: after each round, a rank has heard from twice as many. */
  void barrier() {
    for (int distance = 1; distance < team.size; distance *= 2) {
      team.send(nothing, 0, 0, team.ahead(distance));
      team.receiveAndAwait(nothing, team.ahead(-distance));
    }
  }

  void broadcast(Span data, int root) {
    if (team.size > 2 && data.bytes() > LONGEST_TREE_BROADCAST) {
      shares.sharing(data.count());
      if (team.rank == root) {
        sendBlocks(data, shares);
      } else {
        team.receive(data, shares.start(team.rank), shares.count(team.rank), root);
      }
      team.await();
      passRound(data, shares, root);
      return;
    }
    int reach = reach(root);
    if (team.rank != root) {
      team.receiveAndAwait(data, parent(root));
    }
    for (int distance = Integer.highestOneBit(reach - 1); distance > 0; distance /= 2) {
      team.send(data, 0, data.count(), team.ahead(distance));
    }
    team.await();
  }

  /** Broadcasts bytes whose length only the root knows. */
  byte[] broadcast(byte[] bytes, int root) {
    int[] length = {bytes.length};
    broadcast(Span.of(length), root);
    byte[] copy = team.rank == root ? bytes : new byte[length[0]];
    broadcast(Span.of(copy), root);
    return copy;
  }

  /** Sends bytes to one rank while it receives any number from another. */
  byte[] swap(byte[] bytes, int to, int source) {
    int[] lengths = {bytes.length, 0};
    team.send(Span.of(lengths), 0, 1, to);
    team.receive(Span.of(lengths), 1, 1, source);
    team.await();
    byte[] theirs = new byte[lengths[1]];
    team.send(Span.of(bytes), 0, bytes.length, to);
    team.receive(Span.of(theirs), 0, theirs.length, source);
    team.await();
    return theirs;
  }

  /** {@code all} and its blocks matter only at the root. Unequal blocks go to it directly. */
  void gather(Span own, Span all, Blocks blocks, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int reach = reach(root);
      Span.copy(own, 0, scratch.reserve(own.element(), reach * count), 0, count);
      for (int distance = 1; distance < reach; distance *= 2) {
        long below = Math.min(distance, reach - distance) * count;
        team.receive(scratch, distance * count, below, team.ahead(distance));
      }
      team.await();
      if (team.rank == root) {
        rotate(scratch, all, root * count);
      } else {
        team.send(scratch, 0, reach * count, parent(root));
      }
    } else if (team.rank == root) {
      // First, as it may lie where another block is to go.
      Span.copy(own, 0, all, blocks.start(root), count);
      for (int step = 1; step < team.size; step++) {
        int source = team.ahead(step);
        team.receive(all, blocks.start(source), blocks.count(source), source);
      }
    } else {
      team.send(own, 0, count, root);
    }
    team.await();
  }

  /** The reverse of {@link #gather}. */
  void scatter(Span all, Blocks blocks, Span own, boolean equal, int root) {
    long count = own.count();
    if (equal && isForwarded(own.bytes())) {
      int reach = reach(root);
      scratch.reserve(own.element(), reach * count);
      if (team.rank == root) {
        rotate(all, scratch, (team.size - root) * count);
      } else {
        team.receive(scratch, 0, reach * count, parent(root));
        team.await();
      }
      for (int distance = Integer.highestOneBit(reach - 1); distance > 0; distance /= 2) {
        long below = Math.min(distance, reach - distance) * count;
        team.send(scratch, distance * count, below, team.ahead(distance));
      }
      Span.copy(scratch, 0, own, 0, count);
    } else if (team.rank == root) {
      sendBlocks(all, blocks);
      team.await();
      Span.copy(all, blocks.start(root), own, 0, count);
    } else {
      team.receive(own, 0, count, root);
    }
    team.await();
  }

  void allGather(Span own, Span all, Blocks blocks) {
    Span.copy(own, 0, all, blocks.start(team.rank), own.count());
    if (all.bytes() > LONGEST_DOUBLED_GATHER) {
      passRound(all, blocks, NOBODY);
      return;
    }
    // Each rank has the blocks from its own on, and doubles them with those of a rank ahead.
    for (int distance = 1; distance < team.size; distance *= 2) {
      int run = Math.min(distance, team.size - distance);
      moveRun(all, blocks, team.rank, run, team.ahead(-distance), true);
      moveRun(all, blocks, team.ahead(distance), run, team.ahead(distance), false);
      team.await();
    }
  }

  /** Gathers a few numbers from each rank, for the making of a communicator. */
  long[] allGather(long... own) {
    long[] all = new long[own.length * team.size];
    allGather(Span.of(own), Span.of(all), shares.each(own.length));
    return all;
  }

  void allToAll(Span out, Blocks outBlocks, Span in, Blocks inBlocks, boolean equal) {
    long count = outBlocks.count(team.rank);
    if (equal && isForwarded(count << out.element().shift)) {
      forwardToAll(out, in, count);
      return;
    }
    for (int step = 1; step < team.size; step++) {
      int to = team.ahead(step);
      int source = team.ahead(-step);
      team.send(out, outBlocks.start(to), outBlocks.count(to), to);
      team.receive(in, inBlocks.start(source), inBlocks.count(source), source);
      if (step % EXCHANGES_AT_ONCE == 0) {
        team.await();
      }
    }
    Span.copy(out, outBlocks.start(team.rank), in, inBlocks.start(team.rank), count);
    team.await();
  }

  /** Bruck's algorithm: a block travels by the powers of two that sum to its distance. */
  private void forwardToAll(Span out, Span in, long count) {
    long outbox = team.size * count;
    long inbox = 2 * outbox;
    scratch.reserve(out.element(), 3 * outbox);
    rotate(out, scratch, (team.size - team.rank) * count);
    for (int distance = 1; distance < team.size; distance *= 2) {
      long packed = 0;
      for (int block = distance; block < team.size; block = (block + 1) | distance) {
        Span.copy(scratch, block * count, scratch, outbox + packed, count);
        packed += count;
      }
      team.send(scratch, outbox, packed, team.ahead(distance));
      team.receive(scratch, inbox, packed, team.ahead(-distance));
      team.await();
      packed = 0;
      for (int block = distance; block < team.size; block = (block + 1) | distance) {
        Span.copy(scratch, inbox + packed, scratch, block * count, count);
        packed += count;
      }
    }
    for (int block = 0; block < team.size; block++) {
      Span.copy(scratch, block * count, in, team.ahead(-block) * count, count);
    }
  }

  /** Each rank starts with its own block, and passes on the one it got last. One may have all. */
  private void passRound(Span all, Blocks blocks, int sated) {
    for (int step = 0; step < team.size - 1; step++) {
      int outgoing = team.ahead(-step);
      int incoming = team.ahead(-step - 1);
      if (team.ahead(1) != sated) {
        team.send(all, blocks.start(outgoing), blocks.count(outgoing), team.ahead(1));
      }
      if (team.rank != sated) {
        team.receive(all, blocks.start(incoming), blocks.count(incoming), team.ahead(-1));
      }
      team.await();
    }
  }

  /** Sends or receives a run of blocks, in two messages if it wraps round. */
  private void moveRun(Span all, Blocks blocks, int first, int run, int other, boolean sends) {
    int end = Math.min(first + run, team.size);
    long count = blocks.start(end) - blocks.start(first);
    if (sends) {
      team.send(all, blocks.start(first), count, other);
    } else {
      team.receive(all, blocks.start(first), count, other);
    }
    if (first + run > end) {
      moveRun(all, blocks, 0, first + run - end, other, sends);
    }
  }

  private void sendBlocks(Span all, Blocks blocks) {
    for (int step = 1; step < team.size; step++) {
      int to = team.ahead(step);
      team.send(all, blocks.start(to), blocks.count(to), to);
    }
  }

  /** The ranks in this rank's part of the binomial tree, which are itself and those just ahead. */
  private int reach(int root) {
    int place = team.ahead(-root);
    return place == 0 ? team.size : Math.min(Integer.lowestOneBit(place), team.size - place);
  }

  private int parent(int root) {
    return team.ahead(-Integer.lowestOneBit(team.ahead(-root)));
  }

  private boolean isForwarded(long blockBytes) {
    return team.size >= FEWEST_FORWARDING_RANKS && blockBytes <= LONGEST_FORWARDED_BLOCK;
  }

  /** Copies all of the source so that its first element lands at {@code to}, wrapping round. */
  private static void rotate(Span source, Span target, long to) {
    long head = source.count() - to;
    Span.copy(source, 0, target, to, head);
    Span.copy(source, head, target, 0, to);
  }
}
