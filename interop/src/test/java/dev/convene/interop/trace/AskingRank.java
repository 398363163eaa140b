package dev.convene.interop.trace;

import dev.convene.comm.Communicator;

/** What {@code ask.c} does, for JVM ranks. */
public final class AskingRank {
  private AskingRank() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (Communicator world = Communicator.world()) {
      int[] answer = new int[1];
      world.barrier();
      if (world.rank() == 0) {
        world.sendReceive(new int[1], 1, 0, answer, 1, 0); /* waits */
        System.out.println("size " + answer[0]);
      } else {
        world.receive(answer, 0, 0);
        Thread.sleep(5); // A shorter call gets no line.
        world.send(new int[] {world.size()}, 0, 0);
      }
    }
  }
}
