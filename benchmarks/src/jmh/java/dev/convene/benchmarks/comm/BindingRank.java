package dev.convene.benchmarks.comm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import mpi.MPI;
import mpi.MPIException;

/** Ping-pongs through the package mpi. benchmarks/comm compiles it against each implementation. */
public final class BindingRank extends Turns {
  private final Map<Integer, byte[]> arrays = new HashMap<>();
  private final Map<Integer, ByteBuffer> buffers = new HashMap<>();
  private final double[] shared = new double[1];

  private BindingRank() throws MPIException {
    super(MPI.COMM_WORLD.getRank(), MPI.COMM_WORLD.getSize());
  }

  public static void main(String[] arguments) throws IOException, MPIException {
    MPI.Init(arguments);
    char[] own = Arrays.copyOf(MPI.getProcessorName().toCharArray(), 256);
    char[] second = own.clone();
    MPI.COMM_WORLD.bcast(second, second.length, MPI.CHAR, 1);
    new BindingRank().take(arguments[0], Arrays.equals(own, second) ? 1 : 2);
    MPI.Finalize();
  }

  @Override
  double run(String work, int size) {
    boolean direct = work.equals("buffer");
    require(direct || work.equals("array"), "the workload's name");
    byte[] array = arrays.computeIfAbsent(size, byte[]::new);
    ByteBuffer bytes =
        direct ? buffers.computeIfAbsent(size, MPI::newByteBuffer) : ByteBuffer.wrap(array);
    Object data = direct ? bytes : array;
    for (int i = 0; i < size; i++) {
      bytes.put(i, rank == 0 ? pattern(i) : 0);
    }
    pingPong(data, size);
    for (int i = 0; i < size; i++) {
      require(bytes.get(i) == pattern(i), "the ping-pong");
    }
    return micros(() -> pingPong(data, size)) / 2;
  }

  @Override
  double broadcast(double value) {
    try {
      shared[0] = value;
      MPI.COMM_WORLD.bcast(shared, 1, MPI.DOUBLE, 0);
      return shared[0];
    } catch (MPIException e) {
      throw new IllegalStateException(e);
    }
  }

  private void pingPong(Object data, int size) {
    try {
      if (rank == 0) {
        MPI.COMM_WORLD.send(data, size, MPI.BYTE, 1, 0);
        MPI.COMM_WORLD.recv(data, size, MPI.BYTE, 1, 0);
      } else {
        MPI.COMM_WORLD.recv(data, size, MPI.BYTE, 0, 0);
        MPI.COMM_WORLD.send(data, size, MPI.BYTE, 0, 0);
      }
    } catch (MPIException e) {
      throw new IllegalStateException(e);
    }
  }
}
