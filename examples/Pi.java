import dev.convene.comm.Communicator;
import dev.convene.comm.Op;
import java.util.Locale;

/** Integrates 4 / (1 + x²) from 0 to 1. Run it with {@code convene -n 4 examples/Pi.java}. */
public class Pi {
  private static final int STRIPS = 10_000_000;

  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      double sum = 0;
      for (int strip = world.rank(); strip < STRIPS; strip += world.size()) {
        double x = (strip + 0.5) / STRIPS;
        sum += 4 / (1 + x * x);
      }
      double pi = world.allReduce(sum, Op.SUM) / STRIPS;
      if (world.rank() == 0) {
        System.out.printf(Locale.ROOT, "pi on %d ranks is about %.10f%n", world.size(), pi);
      }
    }
  }
}
