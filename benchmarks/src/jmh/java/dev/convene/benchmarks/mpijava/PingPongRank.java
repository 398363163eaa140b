package dev.convene.benchmarks.mpijava;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import mpi.MPI;
import mpi.MPIException;

/**
 * Takes a turn of ping-pongs for each line "array|direct BYTES" on its rank's pipe. Rank 0 answers
 * with the median of the turn's batches, in microseconds one way.
 */
public final class PingPongRank {
  private static final int LARGEST = 4 << 20;
  private static final int BATCHES = 21;
  private static final byte[] ARRAY = new byte[LARGEST];

  private PingPongRank() {}

  public static void main(String[] arguments) throws IOException, MPIException {
    MPI.Init(arguments);
    int rank = MPI.COMM_WORLD.getRank();
    ByteBuffer direct = MPI.newByteBuffer(LARGEST);
    try (BufferedReader orders = Files.newBufferedReader(Path.of(arguments[0] + "." + rank))) {
      for (String line = orders.readLine(); line != null; line = orders.readLine()) {
        String[] words = line.split(" ", -1);
        boolean isArray = words[0].equals("array");
        double micros =
            turn(
                isArray ? ARRAY : direct,
                isArray ? ByteBuffer.wrap(ARRAY) : direct,
                Integer.parseInt(words[1]),
                rank);
        if (rank == 0) {
          System.out.println(micros);
        }
      }
    }
    MPI.Finalize();
  }

  /** Rank 1 adds 1 to the last byte of each message, and rank 0 checks the sum. */
  private static double turn(Object data, ByteBuffer view, int bytes, int rank)
      throws MPIException {
    int trips = Math.clamp((1 << 20) / bytes, 1, 1000);
    double[] micros = new double[BATCHES];
    view.put(bytes - 1, (byte) 0);
    for (int batch = 0; batch < BATCHES; batch++) {
      long start = System.nanoTime();
      pingPong(data, view, bytes, rank, trips);
      micros[batch] = (System.nanoTime() - start) / 2e3 / trips;
    }
    if (view.get(bytes - 1) != (byte) (BATCHES * trips)) {
      throw new IllegalStateException("a message of " + bytes + " bytes was wrong");
    }
    Arrays.sort(micros);
    return micros[BATCHES / 2];
  }

  private static void pingPong(Object data, ByteBuffer view, int bytes, int rank, int trips)
      throws MPIException {
    for (int trip = 0; trip < trips; trip++) {
      if (rank == 0) {
        MPI.COMM_WORLD.send(data, bytes, MPI.BYTE, 1, 0);
        MPI.COMM_WORLD.recv(data, bytes, MPI.BYTE, 1, 0);
      } else {
        MPI.COMM_WORLD.recv(data, bytes, MPI.BYTE, 0, 0);
        view.put(bytes - 1, (byte) (view.get(bytes - 1) + 1));
        MPI.COMM_WORLD.send(data, bytes, MPI.BYTE, 0, 0);
      }
    }
  }
}
