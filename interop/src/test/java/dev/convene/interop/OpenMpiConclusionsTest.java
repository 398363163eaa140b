package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Open MPI takes a missing key for a fact, and says nothing. These tests check what it concludes.
 */
@Sandboxed
class OpenMpiConclusionsTest {
  @Test
  void infoEnvDescribesTheStartOfEachProgram(Sandbox sandbox) {
    Path program = Mpi.OPEN_MPI_5.compile("mpi_conclusions");
    Outcome job =
        sandbox.convene("-n 2").with(program, "a", "b", ":", "-n", 1, program, "c").run().expect(0);

    String line = "rank %d of 3, command=%s, argv=%s, wdir=%s, ompi_np=2 1, ompi_first_rank=0 2";
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            line.formatted(0, program, "a b", sandbox.directory()),
            line.formatted(1, program, "a b", sandbox.directory()),
            line.formatted(2, program, "c", sandbox.directory()));
  }

  /** With two hosts, these are the ranks that give each host one aggregator. */
  @ParameterizedTest
  @CsvSource({"OPEN_MPI_4, node, 1", "OPEN_MPI_5, node, 1", "OPEN_MPI_5, slot, 2"})
  void theAggregatorsOfCollectiveIoFollowTheMapping(
      Mpi mpi, String mapping, int second, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--mca io ompio --mca io_ompio_num_aggregators 2 -n 4 --map-by " + mapping)
            .with(mpi.compile("mpi_conclusions"), "io")
            .run()
            .expect(0);

    assertThat(job.lines())
        .hasSize(4)
        .filteredOn(line -> line.endsWith("aggregates"))
        .containsExactlyInAnyOrder("rank 0 of 4 aggregates", "rank " + second + " of 4 aggregates");
  }
}
