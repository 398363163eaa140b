import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import dev.convene.comm.Request;
import dev.convene.comm.Slice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * Trains the AOT caches of JVM ranks. It makes the common calls, and uses the common parts of the
 * language, which also trains the compiler.
 */
public class TrainingRank {
  private record Part(int rank, double sum) {}

  public static void main(String[] arguments) throws MPIException {
    MPI.Init(arguments);
    Communicator world = Communicator.world();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment segment = arena.allocate(JAVA_DOUBLE, 16);
      for (Object data :
          List.of(
              new byte[8],
              new int[1],
              new long[100],
              new double[100_000],
              Slice.of(new float[8], 2, 4),
              Slice.of(segment, JAVA_DOUBLE),
              ByteBuffer.allocateDirect(64))) {
        passAround(world, data);
        world.broadcast(data, 0);
      }
      collectives(world);
      try (Communicator half = world.split(world.rank() % 2, 0);
          Communicator copy = world.duplicate()) {
        half.barrier();
        copy.barrier();
      }
      report(world);
    }
    openMpisApi(MPI.COMM_WORLD);
    MPI.Finalize();
  }

  private static void openMpisApi(Intracomm world) throws MPIException {
    int next = (world.getRank() + 1) % world.getSize();
    var receive = world.iRecv(MPI.newIntBuffer(1), 1, MPI.INT, MPI.ANY_SOURCE, 3);
    world.send(new int[1], 1, MPI.INT, next, 3);
    receive.waitFor();
    var send = world.iSend(MPI.newDoubleBuffer(1), 1, MPI.DOUBLE, next, 4);
    world.recv(new double[1], 1, MPI.DOUBLE, MPI.ANY_SOURCE, 4).getCount(MPI.DOUBLE);
    send.waitFor();
    world.bcast(new int[1], 1, MPI.INT, 0);
    world.reduce(new double[1], new double[1], 1, MPI.DOUBLE, MPI.SUM, 0);
    world.allReduce(new long[1], 1, MPI.LONG, MPI.MAX);
    world.barrier();
  }

  private static void passAround(Communicator world, Object data) {
    int next = (world.rank() + 1) % world.size();
    int previous = (world.rank() + world.size() - 1) % world.size();
    if (world.rank() == 0) {
      world.send(data, next, 0);
      world.receive(data, previous, 0);
    } else {
      world.receiveAsync(data, Communicator.ANY_SOURCE, 0).await();
      world.sendAsync(data, next, 0).await();
    }
    world.barrier();
    world.sendReceive(new int[1], next, 1, new int[1], previous, 1);
    Request.awaitAll(
        world.sendAsync(new int[1], next, 2), world.receiveAsync(new int[1], previous, 2));
  }

  private static void collectives(Communicator world) {
    double[] block = new Random(1).doubles(4).toArray();
    double[] all = new double[block.length * world.size()];
    world.allReduce(block, Op.SUM);
    world.reduce(new int[2], Op.MAX, 0);
    world.gather(block, all, 0);
    world.scatter(all, block, 0);
    world.allGather(block, all);
    world.allToAll(all, new double[all.length]);
  }

  private static void report(Communicator world) {
    List<Part> parts = new ArrayList<>();
    for (int rank : IntStream.range(0, world.size()).map(each -> each + 1).toArray()) {
      parts.add(new Part(rank, world.allReduce(Math.sqrt(rank), Op.SUM)));
    }
    long count = world.allReduce(parts.size(), Op.SUM);
    System.out.println("rank " + world.rank() + " on " + world.host() + " has " + parts);
    System.out.printf("%d, %.3f, %s%n", count, parts.getFirst().sum(), Arrays.toString(new int[1]));
  }
}
