package dev.convene.interop.comm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;

/** The examples, and the ways to start a JVM program. */
@Sandboxed
class ExamplesTest {
  private static final Path EXAMPLES = Checkout.ROOT.resolve("examples");
  private static final Path CLASSES =
      Path.of(Heap.class.getProtectionDomain().getCodeSource().getLocation().getPath());

  /** Prints the most that its heap may take, in megabytes. */
  public static final class Heap {
    private Heap() {}

    public static void main(String[] arguments) {
      System.out.println(Runtime.getRuntime().maxMemory() >> 20);
    }
  }

  @Test
  void piRunsFromSource(Sandbox sandbox) {
    assertThat(sandbox.convene("-n 2").with(EXAMPLES.resolve("Pi.java")).run().expect(0).lines())
        .containsExactly("pi on 2 ranks is about 3.1415926536");
  }

  /**
   * The exact solution is highest at x = 1/√3 and y = 1/2. Four ranks have rows and columns to
   * exchange.
   */
  @Test
  void conjugateGradientsFindTheExactSolution(Sandbox sandbox) {
    Command solver = sandbox.convene("-n 4").with(Programs.java("ConjugateGradient")).with(63);

    assertThat(solver.run().expect(0).stdout())
        .matches(
            "1\\d\\d iterations on 4 ranks in \\S+ s; peak 0.096225 at row 31, column 36; error \\S+e-1\\d\n");
  }

  @Test
  void pingPongEndsWithATime(Sandbox sandbox) {
    String said = sandbox.convene("-n 2").with(Programs.java("PingPong")).with(8).run().stdout();

    assertThat(said).matches("8 bytes, .* \\d+\\.\\d{3}\n");
  }

  @Test
  void anAbortWithNoLauncherStillSaysWhy(Sandbox sandbox) {
    assertThat(sandbox.command().with(Programs.java("PingPong")).with(8).run().expect(2).stderr())
        .contains("PingPong needs 2 ranks");
  }

  @Test
  void heatGivesOneFieldOnAnyNumberOfRanks(Sandbox sandbox) throws IOException {
    String alone = heat(sandbox.convene("-n 1"), 1);

    assertThat(heat(sandbox.convene("-n 4"), 4)).isEqualTo(alone);
    assertThat(heat(sandbox.convene("-n 6"), 6)).isEqualTo(alone);
    BufferedImage picture = ImageIO.read(sandbox.file("heat.png").toFile());
    assertThat(picture.getRGB(19, 19)).as("a heater").isEqualTo(0xffffffff);
    assertThat(picture.getRGB(0, 19)).as("an edge").isEqualTo(0xff000000);
    assertThat(picture.getRGB(19, 33)).as("between heaters").isNotIn(0xffffffff, 0xff000000);
  }

  @Test
  void heatGivesThatFieldUnderPrterun(Sandbox sandbox) {
    Command prterun =
        sandbox.command(
            Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root", "--map-by", ":oversubscribe");

    assertThat(heat(prterun.with("-n", 4), 4)).isEqualTo(heat(sandbox.command(), 1));
  }

  @Test
  void heatGivesThatFieldUnderSrun(Sandbox sandbox) {
    Command srun = Cluster.shared().on("host1", sandbox, "srun", "--mpi=pmix", "-N3", "-n4");

    assertThat(heat(srun, 4)).isEqualTo(heat(sandbox.command(), 1));
  }

  @Test
  void ranksShareTheirHostsMemoryUnlessTheUserSaysOtherwise(Sandbox sandbox) {
    long alone = heaps(sandbox.convene("-n 1")).getFirst();

    assertThat(heaps(sandbox.convene("-n 3")))
        .hasSize(3)
        .allSatisfy(heap -> assertThat(heap).isBetween(alone * 30 / 100, alone * 36 / 100));
    assertThat(heaps(sandbox.convene("-n 1 -x JDK_JAVA_OPTIONS=-Xmx64m")).getFirst())
        .isBetween(56L, 64L);
  }

  @Test
  void aClassPathIsRefusedWhereItWouldBeIgnored(Sandbox sandbox) {
    assertThat(sandbox.convene("-cp lib.jar app.jar").run().expect(125).stderr())
        .contains("name its main class");
  }

  private static List<Long> heaps(Command convene) {
    return convene.with("-cp", CLASSES, Heap.class.getName()).run().expect(0).lines().stream()
        .map(Long::valueOf)
        .toList();
  }

  /** The checksum of the field. */
  private static String heat(Command launcher, int ranks) {
    String said =
        launcher.with(Programs.java("Heat")).with("heat.png", 64, 150).run().expect(0).stdout();
    assertThat(said).startsWith("150 steps on " + ranks + " ranks");
    return said.substring(said.indexOf("checksum"));
  }
}
