import dev.convene.comm.Communicator;
import java.util.Arrays;
import java.util.Locale;

/**
 * Times a message between two ranks, and prints the one-way time in microseconds as its last word.
 * Run it with {@code convene -n 2 examples/PingPong.java BYTES}.
 */
public class PingPong {
  private static final double WARM_UP_SECONDS = 2;
  private static final double BATCH_SECONDS = 0.02;
  private static final int BATCHES = 25;

  public static void main(String[] arguments) {
    if (arguments.length != 1 || !arguments[0].matches("\\d{1,9}")) {
      System.err.println("usage: convene -n 2 PingPong.java BYTES");
      System.exit(2);
    }
    byte[] message = new byte[Integer.parseInt(arguments[0])];
    try (Communicator world = Communicator.world()) {
      if (world.size() < 2) {
        world.abort(2, "PingPong needs 2 ranks");
      } else if (world.rank() < 2) {
        try (Communicator pair = world.create(0, 1)) {
          measure(pair, message);
        }
      }
    }
  }

  private static void measure(Communicator pair, byte[] message) {
    // The JIT compiler needs time to warm up. Meanwhile the batches grow until they can be timed.
    int trips = 1;
    for (double spent = 0; spent < WARM_UP_SECONDS; ) {
      double seconds = batch(pair, message, trips);
      spent += seconds;
      trips *= seconds < BATCH_SECONDS / 2 ? 2 : 1;
    }
    double[] micros = new double[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
      micros[i] = batch(pair, message, trips) * 1e6 / (2.0 * trips);
    }
    Arrays.sort(micros);
    if (pair.rank() == 0) {
      System.out.printf(
          Locale.ROOT,
          "%d bytes, median one-way time in microseconds: %.3f%n",
          message.length,
          micros[BATCHES / 2]);
    }
  }

  /**
   * Returns the seconds that rank 0 measured on both ranks, so that they make the same decision.
   */
  private static double batch(Communicator pair, byte[] message, int trips) {
    long start = System.nanoTime();
    for (int i = 0; i < trips; i++) {
      roundTrip(pair, message);
    }
    double[] seconds = {(System.nanoTime() - start) / 1e9};
    pair.broadcast(seconds, 0);
    return seconds[0];
  }

  private static void roundTrip(Communicator pair, byte[] message) {
    if (pair.rank() == 0) {
      pair.send(message, 1, 0);
      pair.receive(message, 1, 0);
    } else {
      pair.receive(message, 0, 0);
      pair.send(message, 0, 0);
    }
  }
}
