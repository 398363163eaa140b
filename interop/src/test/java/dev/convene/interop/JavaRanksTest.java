package dev.convene.interop;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.rank.Samples;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The Java PMIx client, under Convene and under other launchers. */
@Sandboxed
class JavaRanksTest {
  private static final Path EXCHANGE = Checkout.ROOT.resolve("examples/Exchange.java");

  @Test
  void exampleRunsFromSource(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 4").with(EXCHANGE).run().expect(0);

    assertExchanged(job, 4);
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @Test
  void exampleRunsUnderPrterun(Sandbox sandbox) {
    Command prterun =
        sandbox.command(
            Mpi.OPEN_MPI_5.tool("prterun"),
            "--allow-run-as-root",
            "--map-by",
            ":oversubscribe",
            "-n",
            3);

    assertExchanged(prterun.with(Programs.java("Exchange")).run().expect(0), 3);
  }

  @Test
  void exampleRunsUnderOpenMpi4(Sandbox sandbox) {
    Command mpirun = Mpi.OPEN_MPI_4.launcher(sandbox, 3);

    assertExchanged(mpirun.with(Programs.java("Exchange")).run().expect(0), 3);
  }

  @Test
  void jarGetsConvenesLibraries(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2").with(Programs.jar(Samples.class)).run().expect(0);

    assertThat(job.lines()).containsExactlyInAnyOrder("rank 0 of 2 in Java", "rank 1 of 2 in Java");
  }

  @ParameterizedTest
  @EnumSource
  void javaAndCReadEachOthersValuesOfEveryType(Libpmix library, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 3")
            .script("if ((PMIX_RANK == 1)); then exec \"${@:2}\"; else exec \"$1\" types; fi")
            .with(library.compile("pmix_client"))
            .with(Programs.java(Samples.class.getName()))
            .run()
            .expect(0);

    assertThat(job.lines()).hasSize(3).contains("rank 1 of 3 in Java");
  }

  private static void assertExchanged(Outcome job, int size) {
    List<String> wanted = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      wanted.add(
          "rank %d of %d on %s saw %s; rank %d: not found"
              .formatted(rank, size, Host.NAME, valuesOfPeers(rank, size), size));
    }
    assertThat(job.lines()).containsExactlyInAnyOrderElementsOf(wanted);
  }

  private static String valuesOfPeers(int rank, int size) {
    return IntStream.range(0, size)
        .filter(peer -> peer != rank)
        .mapToObj(peer -> "g" + peer + " l" + peer)
        .collect(joining(" "));
  }
}
