package mpi;

import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The collectives between the neighbours of a topology. */
final class NeighborCalls {
  private final CollectiveCall call;
  private final int[] sources;
  private final int[] destinations;
  private final @Nullable CartesianGrid grid;

  NeighborCalls(CollectiveCall call) {
    this.call = call;
    Neighborhood neighborhood = call.owner.neighborhood();
    if (neighborhood == null) {
      throw new MpiError(MPI.ERR_TOPOLOGY, "the communicator has no topology");
    }
    sources = neighborhood.sources();
    destinations = neighborhood.destinations();
    grid = neighborhood.grid();
  }

  Request allGather(Argument block, Argument each) {
    return exchange(_ -> block.items(), each.items()::block, each.buffer());
  }

  Request allGather(Argument block, Blocks received) {
    Items[] in = received.items(sources.length);
    return exchange(_ -> block.items(), i -> in[i], received.buffer());
  }

  Request allToAll(Argument sent, Argument received) {
    return exchange(sent.items()::block, received.items()::block, received.buffer());
  }

  Request allToAll(Blocks sent, Blocks received) {
    Items[] out = sent.items(destinations.length);
    Items[] in = received.items(sources.length);
    return exchange(i -> out[i], i -> in[i], received.buffer());
  }

  private Request exchange(
      IntFunction<Items> sent, IntFunction<Items> received, @Nullable Object receiveBuffer) {
    Object[] outgoing = new Object[destinations.length];
    for (int i = 0; i < outgoing.length; i++) {
      Items block = destinations[i] == MPI.PROC_NULL ? Items.NONE : sent.apply(i);
      outgoing[i] = block.outgoingBeside(receiveBuffer);
    }
    Items[] blocks = new Items[sources.length];
    Object[] incoming = new Object[sources.length];
    for (int i = 0; i < incoming.length; i++) {
      blocks[i] = sources[i] == MPI.PROC_NULL ? Items.NONE : received.apply(i);
      incoming[i] = blocks[i].incoming();
    }
    Incoming all = () -> Arrays.asList(blocks).forEach(Items::finishReceive);
    Communicator comm = call.owner.intra();
    if (!call.blocking) {
      return call.started(
          grid != null
              ? grid.neighborExchangeAsync(outgoing, incoming)
              : comm.exchangeAsync(destinations, outgoing, sources, incoming),
          all);
    } else if (grid != null) {
      grid.neighborExchange(outgoing, incoming);
    } else {
      comm.exchange(destinations, outgoing, sources, incoming);
    }
    return call.finished(all);
  }
}
