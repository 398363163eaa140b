package dev.convene.comm;

import static dev.convene.comm.PointToPoint.NO_RANK;

import dev.convene.comm.memory.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans a collective in which each rank names its own partners, and has data for each. */
final class NeighborExchange {
  private final Communicator owner;
  private final Schedule schedule;

  /** The outgoing blocks, and then the incoming ones. All are checked before the first is sent. */
  private final List<Span> blocks = new ArrayList<>();

  NeighborExchange(Communicator owner, Schedule schedule) {
    this.owner = owner;
    this.schedule = schedule;
  }

  /**
   * Sends the blocks in their order.
   *
   * @param facing whether the partners come in pairs of a lower and an upper neighbour. Both may be
   *     one rank, whose first message is for its lower neighbour, and so comes from above.
   */
  void plan(
      ApiCall call,
      int[] destinations,
      @Nullable Object[] outgoing,
      int[] sources,
      @Nullable Object[] incoming,
      boolean facing) {
    int used = destinations.length + sources.length;
    while (blocks.size() < used) {
      blocks.add(new Span());
    }
    try {
      resolve(destinations, outgoing, 0, true);
      resolve(sources, incoming, destinations.length, false);
      schedule.begin(call, CollectiveSignature.NONE);
      long sent = 0;
      for (int i = 0; i < destinations.length; i++) {
        if (destinations[i] != NO_RANK) {
          schedule.send(blocks.get(i), 0, blocks.get(i).count(), destinations[i]);
          sent += blocks.get(i).bytes();
        }
      }
      for (int next = 0; next < sources.length; next++) {
        int i = facing ? next ^ 1 : next;
        if (sources[i] != NO_RANK) {
          Span block = blocks.get(destinations.length + i);
          schedule.receive(block, 0, block.count(), sources[i]);
        }
      }
      if (CallTracer.ON) {
        CallTracer.get().addBytes(sent);
      }
      schedule.await();
    } finally {
      for (int i = 0; i < used; i++) {
        blocks.get(i).clear();
      }
    }
  }

  private void resolve(int[] partners, @Nullable Object[] data, int first, boolean sends) {
    String role = sends ? "destination" : "source";
    if (data.length != partners.length) {
      throw new IllegalArgumentException(
          "there must be data for each of %d %ss, not %d"
              .formatted(partners.length, role, data.length));
    }
    for (int i = 0; i < partners.length; i++) {
      if (partners[i] == NO_RANK) {
        continue;
      }
      owner.peers.checkRank(partners[i], role);
      Object block = data[i];
      if (block == null) {
        throw new NullPointerException(
            "the data at index %d is null, but its %s is rank %d".formatted(i, role, partners[i]));
      } else if (sends) {
        owner.endpoint.resolver.resolve(blocks.get(first + i), block);
      } else {
        owner.endpoint.resolver.resolveForReceive(blocks.get(first + i), block);
      }
    }
  }
}
