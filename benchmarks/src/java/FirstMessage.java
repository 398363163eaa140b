import dev.convene.comm.Communicator;
import java.time.Instant;

/** The program that benchmarks/comm starts from source. It prints one line, as Turns does. */
public class FirstMessage {
  public static void main(String[] arguments) {
    try (Communicator world = Communicator.world()) {
      int[] size = {0};
      if (world.rank() == 1) {
        world.send(new int[] {world.size()}, 0, 0);
      } else {
        world.receive(size, 1, 0);
      }
      Instant arrived = Instant.now();
      int hosts = world.splitByHost().size() == 2 ? 1 : 2;
      if (size[0] == 2) {
        double launched = Double.parseDouble(System.getenv("LAUNCHED"));
        double micros = (arrived.getEpochSecond() - launched) * 1e6 + arrived.getNano() / 1e3;
        System.out.println(hosts + " source 8 " + micros + " 0");
      }
    }
  }
}
