package dev.convene.interop.watch;

/** Rank 1 sleeps while the others are in a barrier. */
public final class MissedBarrier {
  private MissedBarrier() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (dev.convene.comm.Communicator world = dev.convene.comm.Communicator.world()) {
      world.barrier();
      System.out.println("past the first barrier");
      if (world.rank() == 1) {
        Thread.sleep(600_000);
      }
      world.barrier();
    }
  }
}
