package dev.convene.interop.trace;

import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import dev.convene.comm.Op;
import dev.convene.comm.Region;
import dev.convene.comm.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/** The pattern of {@code pattern.c}, for JVM ranks, with regions around its first steps. */
public final class PatternRank {
  private PatternRank() {}

  public static void main(String[] arguments) throws IOException {
    try (Communicator world = Communicator.world()) {
      try (Region _ = Region.named("<rings>")) {
        rings(world);
      }
      for (int i = 0; i < 3; i++) {
        world.allReduce(new double[4], Op.SUM);
      }
      world.broadcast(new byte[1000], 1);
      barrierAndFree(
          world.duplicate(), "</script><b>\"twin\" & a name that is longer than one record");
      halves(world);
      barrierAndFree(world.duplicate(), "again");
      int size = world.size();
      System.out.println(
          "rank %d of %d on %s: sum %d"
              .formatted(world.rank(), size, world.host(), size * (size + 1) / 2));
    }
  }

  private static void rings(Communicator world) {
    int right = (world.rank() + 1) % world.size();
    int left = Math.floorMod(world.rank() - 1, world.size());
    for (int i = 0; i < 10; i++) {
      try (Region _ = Region.named("step")) {
        if (world.rank() % 2 == 0) {
          world.send(new int[100], right, i);
        }
        world.receive(new int[200], Communicator.ANY_SOURCE, i);
        if (world.rank() % 2 == 1) {
          world.send(new int[100], right, i);
        }
      }
    }
    for (int i = 0; i < 5; i++) {
      Request.awaitAll(
          world.receiveAsync(new double[25], right, 50), world.sendAsync(new double[20], left, 50));
    }
  }

  private static void halves(Communicator world) throws IOException {
    int odd = world.rank() % 2;
    int other = world.rank() / 2;
    try (Communicator half = world.split(odd, -world.rank())) {
      half.setName(odd == 1 ? "odd" : "even");
      half.sendReceive(new int[2], other, 0, new int[2], other, 0);
      try (InterCommunicator bridge = half.connect(0, world, 3 - odd, 99)) {
        bridge.setName("bridge");
        if (odd == 1) {
          bridge.receive(new int[3], other, 7);
        } else {
          bridge.send(new int[3], other, 7);
        }
        Files.writeString(Path.of("bridge.id"), HexFormat.of().toHexDigits(bridge.id()));
        barrierAndFree(bridge.merge(odd == 1), "merged");
      }
    }
  }

  private static void barrierAndFree(Communicator communicator, String name) {
    try (communicator) {
      communicator.setName(name);
      communicator.barrier();
    }
  }
}
