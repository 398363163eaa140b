package dev.convene.interop.trace;

import dev.convene.comm.Communicator;
import dev.convene.comm.Message;
import dev.convene.comm.PersistentRequest;
import dev.convene.comm.Request;
import dev.convene.comm.Slice;

/**
 * JVM ranks in a ring send in each mode, and receive in each way. Each message has its own size.
 */
public final class ModesRank {
  private ModesRank() {}

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      int size = world.size();
      int right = (world.rank() + 1) % size;
      int left = (world.rank() + size - 1) % size;

      Request send = world.sendSynchronousAsync(new byte[1], right, 1);
      world.matchedProbe(Communicator.ANY_SOURCE, 1).receive(new byte[9]);
      send.await();

      world.send(Slice.strided(new byte[9], 0, 2, 1, 3), right, 2);
      world.probeBytes(left, 2);
      Message reserved = world.tryMatchedProbe(left, 2).orElseThrow();
      reserved.receiveAsync(new byte[9]).await();

      PersistentRequest receive = world.receivePersistent(new byte[99], left, 3);
      Request started = receive.start();
      world.sendSynchronous(new byte[4], right, 3);
      started.await();

      PersistentRequest synchronous = world.sendSynchronousPersistent(new byte[8], right, 3);
      for (int i = 0; i < 2; i++) {
        Request.awaitAll(PersistentRequest.startAll(synchronous, receive));
      }

      send = world.sendPersistent(new int[8], right, 4).start();
      world.receiveInts(left, 4);
      send.await();
      System.out.println(
          "rank %d of %d on %s: sum %d"
              .formatted(world.rank(), size, world.host(), size * (size + 1) / 2));
    }
  }
}
