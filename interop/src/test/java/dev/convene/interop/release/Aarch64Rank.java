package dev.convene.interop.release;

import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.pmix.Fence;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.util.Arrays;

/** One of two ranks that swap a PMIx value and messages, and print what they got. */
public final class Aarch64Rank {
  private Aarch64Rank() {}

  public static void main(String[] arguments) {
    try (Pmix pmix = Pmix.connect();
        Communicator world = Communicator.world()) {
      int rank = world.rank();
      int peer = 1 - rank;
      pmix.put(Scope.GLOBAL, "card", Value.of(System.getProperty("os.arch") + " rank " + rank));
      pmix.commit();
      pmix.fence(Fence.all().collecting());
      String card = pmix.get(pmix.peer(peer), "card").asString();

      // The message is longer than a ring buffer, so it takes many frames.
      long[] message = new long[1 << 20];
      if (rank == 0) {
        Arrays.setAll(message, i -> i);
        world.send(message, peer, 0);
      } else {
        world.receive(message, peer, 0);
      }
      long sum = world.allReduce(Arrays.stream(message).sum(), Op.SUM);
      System.out.println(rank + " of " + world.size() + " met " + card + ", sum " + sum);
    }
  }
}
