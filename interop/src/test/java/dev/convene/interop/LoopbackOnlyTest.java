package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Every MPI runs in a network namespace whose only interface is loopback. */
@Sandboxed
class LoopbackOnlyTest {
  @ParameterizedTest
  @EnumSource
  void allReduce(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(convene(sandbox).with("-n", 2, mpi.compile("hello")).run().expect(0), 2);
  }

  @Test
  void intelMpiAllReduce(Sandbox sandbox) {
    Outcome job = intel(sandbox).with("-n", 3, Mpi.MPICH_5.compile("hello")).run().expect(0);

    Host.assertHellos(job, 3);
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"spawn-multiple, 4", "ports, 4", "names, 2"})
  void intelMpiDynamics(String scenario, int ranks, Sandbox sandbox) {
    Command intel = intel(sandbox).env("WANTED_MPI", "Intel");
    Outcome job = intel.with("-n", 2, Mpi.MPICH_5.compile("mpi_dynamic"), scenario).run().expect(0);

    assertThat(job.lines()).hasSize(ranks).allMatch(line -> line.contains(" met "));
  }

  @Test
  void intelMpiAbort(Sandbox sandbox) {
    Outcome job =
        intel(sandbox).with("-n", 2, Mpi.MPICH_5.compile("mpi_failure"), "abort", 7).run();

    assertThat(job.expect(7).notices()).anyMatch(line -> line.contains("abort"));
  }

  @Test
  void theUsersPmiLibraryWins(Sandbox sandbox) {
    Command convene = convene(sandbox).env("I_MPI_PMI_LIBRARY", "mine.so");

    assertThat(convene.with("-n", 1, "printenv", "I_MPI_PMI_LIBRARY").run().expect(0).lines())
        .containsExactly("mine.so");
  }

  /** Intel's runtime comes without headers, but has the ABI of MPICH. */
  private static Command intel(Sandbox sandbox) {
    Path libraries = Peers.conda("intel/lib");
    return convene(sandbox).env("LD_LIBRARY_PATH", libraries).env("FI_PROVIDER_PATH", libraries);
  }

  private static Command convene(Sandbox sandbox) {
    return Host.unshare(sandbox, "--net")
        .script("PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec convene \"$@\"");
  }
}
