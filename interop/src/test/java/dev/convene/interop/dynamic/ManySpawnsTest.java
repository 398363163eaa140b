package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** 2,000 spawns from one parent: none fails, and the launcher leaks nothing. */
@Sandboxed
@Tag("long")
class ManySpawnsTest {
  private static final Path FOOTPRINT =
      Checkout.ROOT.resolve("benchmarks/src/jmh/java/dev/convene/benchmarks/spawn/Footprint.java");

  @Test
  void ofLibpmix(Sandbox sandbox) {
    assertLevel(sandbox, Libpmix.V5.compile("pmix_dynamic"), "many");
  }

  @Test
  void ofOpenMpi5(Sandbox sandbox) {
    assertLevel(sandbox, Mpi.OPEN_MPI_5.compile("mpi_spawns"), 2000);
  }

  private static void assertLevel(Sandbox sandbox, Object... parent) {
    Outcome run =
        sandbox
            .command(System.getProperty("java.home") + "/bin/java", "-XX:+UseSerialGC")
            // Without these options, heap space that holds no live object counts as used.
            .with("-XX:-UseTLAB", "-XX:MarkSweepDeadRatio=0")
            .with("--enable-native-access=ALL-UNNAMED", "-cp", Checkout.INSTALLED + "/lib/*")
            .with(FOOTPRINT)
            .with(parent)
            .limit(Duration.ofMinutes(30))
            .run()
            .expect(0);
    // Each row has the spawns so far, the KiB of live heap, and the open file descriptors.
    List<int[]> rows =
        run.lines().stream()
            .map(line -> Stream.of(line.split("\\D+", 0)).mapToInt(Integer::parseInt).toArray())
            .toList();

    assertThat(rows).map(row -> row[0]).containsExactly(500, 1000, 1500, 2000);
    // The heap grows at first, since the parent's latest 1,024 events of a child's end are kept.
    assertThat(rows.getLast()[1] - rows.get(1)[1]).as("%s", run).isLessThan(80);
    assertThat(rows.getLast()[2] - rows.getFirst()[2]).as("%s", run).isLessThan(10);
    sandbox.assertNothingLeft();
  }
}
