package dev.convene.interop.comm;

import static dev.convene.interop.comm.RankAssertions.failing;

import dev.convene.comm.CommException;
import dev.convene.comm.CommException.Reason;
import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Request;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** A program whose ranks fail in the way that its argument names. */
public final class FailureCases {
  private FailureCases() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (Communicator world = Communicator.world()) {
      switch (arguments[0]) {
        case "throw" -> {
          world.barrier();
          if (world.rank() == 1) {
            throw new IllegalStateException("planted");
          }
          world.barrier();
        }
        case "thread" -> {
          if (world.rank() == 1) {
            Thread.ofPlatform().start(() -> List.of().getFirst());
          }
          Thread.currentThread().join();
        }
        case "hold" -> {
          world.barrier();
          RankAssertions.passed(world);
          Thread.currentThread().join();
        }
        case "die" -> die(world);
        case "leave" -> leave(world);
        case "counts" -> counts(world);
        case "skip" -> skip(world);
        case "interrupt" -> interrupt(world);
        case "mismatch" -> mismatch(world);
        default -> throw new IllegalArgumentException("no case is named " + arguments[0]);
      }
    }
  }

  /** Rank 0 dies. Rank 1 has a link with it; ranks 2 to 4 have none, and 4 waits only for 3. */
  private static void die(Communicator world) {
    int[] data = new int[100_000];
    switch (world.rank()) {
      case 0 -> {
        world.receive(data, 1, 0);
        Runtime.getRuntime().halt(9);
      }
      case 1 -> {
        world.send(data, 0, 0);
        failing(Reason.PEER_LOST, "rank 0 has ended", () -> world.send(data, 0, 0));
      }
      case 2 ->
          failing(
              Reason.PEER_LOST,
              "rank 0 has ended",
              () -> world.receive(data, Communicator.ANY_SOURCE, 0));
      default ->
          failing(
              Reason.PEER_LOST, "rank 0 has ended", () -> world.create(0, 3, 4).scan(data, Op.SUM));
    }
    // Keep the other ranks alive until here, so that only rank 0 can end a wait.
    world.create(1, 2, 3, 4).barrier();
    if (world.rank() == 1) {
      failing(Reason.PEER_LOST, "rank 2 has closed its world", () -> world.probe(2, 0));
    }
    RankAssertions.passed(world);
  }

  /** Rank 1 closes its world before any rank has connected to it. */
  private static void leave(Communicator world) {
    int[] data = new int[1];
    if (world.rank() == 0) {
      Request any = world.receiveAsync(data, Communicator.ANY_SOURCE, 0);
      failing(Reason.PEER_LOST, "rank 1 has closed its world", () -> world.probe(1, 0));
      RankAssertions.check(
          any.await(Duration.ofMillis(1200)).isEmpty(), "it goes on waiting for rank 2");
      world.send(data, 2, 0);
      failing(Reason.PEER_LOST, "no rank is left", any::await);
    } else if (world.rank() == 2) {
      world.receive(data, 0, 0);
    }
    RankAssertions.passed(world);
  }

  /** The ranks' counts differ, but have the same sum and give every message its expected length. */
  private static void counts(Communicator world) {
    int[] counts = world.rank() == 1 ? new int[] {2, 2, 2} : new int[] {1, 2, 3};
    int[] block = new int[counts[world.rank()]];
    List<Consumer<Communicator>> mistakes =
        List.of(
            comm -> comm.reduceScatter(new int[6], counts, block, Op.SUM),
            comm -> comm.allGather(block, new int[6], counts));
    for (Consumer<Communicator> mistake : mistakes) {
      Communicator comm = world.duplicate();
      failing(
          Reason.MISMATCH,
          "with counts that hash to",
          () -> {
            mistake.accept(comm);
            comm.barrier();
          });
    }
    world.barrier();
    RankAssertions.passed(world);
  }

  /** Rank 1 closes a communicator in place of its second collective, and stays in the job. */
  private static void skip(Communicator world) {
    try (Communicator comm = world.duplicate()) {
      comm.barrier();
      if (world.rank() != 1) {
        failing(Reason.MISMATCH, "call 2, barrier, but rank 1 has closed", comm::barrier);
      }
    }
    world.barrier();
    RankAssertions.passed(world);
  }

  private static void interrupt(Communicator world) {
    world.barrier();
    Thread.currentThread().interrupt();
    world.close();
    RankAssertions.check(Thread.interrupted(), "the interrupt stays pending");
    RankAssertions.passed(world);
  }

  /** Two ranks make collectives that do not match, and each prints how they failed. */
  private static void mismatch(Communicator world) {
    int rank = world.rank();
    List<Consumer<Communicator>> mistakes =
        List.of(
            comm -> comm.allReduce(new int[rank + 1], Op.SUM),
            comm -> comm.allReduce(new int[100_000], rank == 0 ? Op.SUM : Op.MAX),
            comm -> comm.broadcast(new int[1], rank),
            comm -> comm.broadcast(new int[1], 1 - rank),
            comm -> {
              if (rank == 0) {
                comm.gather(new int[1], new int[2], 0);
              }
            },
            comm -> comm.gather(new int[1], new int[3], new int[] {1, 2}, 0),
            comm -> comm.allReduce(1, Op.ofLongs((a, b) -> a / (a - b))));
    for (int i = 0; i < mistakes.size(); i++) {
      try (Communicator comm = world.duplicate()) {
        comm.setName("c" + i);
        mistakes.get(i).accept(comm);
        comm.barrier();
      } catch (CommException e) {
        System.out.println(e.reason() + " " + e.getMessage());
      }
    }
  }
}
