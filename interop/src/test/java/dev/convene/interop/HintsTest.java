package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Start-up hints are set where they are safe, and the user's settings override them. */
@Sandboxed
class HintsTest {
  private static final String HINT = "OMPI_MCA_pml=ob1";

  @Test
  void plainHostGetsThemAndVerboseShowsThem(Sandbox sandbox) {
    Outcome job = onHostWith("nothing", sandbox).with("--verbose", "env").run().expect(0);

    assertThat(job.lines()).contains(HINT);
    assertThat(job.notices()).anyMatch(line -> line.contains(HINT));
  }

  @Test
  void hostWithAFabricGetsNone(Sandbox sandbox) {
    Outcome job = onHostWith("infiniband/mlx5_0", sandbox).with("--verbose", "env").run().expect(0);

    assertThat(job.lines()).noneMatch(HintsTest::isHint);
    assertThat(job.stderr()).contains("no start-up hints");
  }

  @Test
  void noHintsDropsThem(Sandbox sandbox) {
    Outcome job = onHostWith("nothing", sandbox).with("--no-hints", "env").run().expect(0);

    assertThat(job.lines()).contains("PMIX_RANK=0").noneMatch(HintsTest::isHint);
  }

  @Test
  void usersVariableWins(Sandbox sandbox) {
    Outcome job =
        onHostWith("nothing", sandbox).with("env").env("OMPI_MCA_pml", "ucx").run().expect(0);

    assertThat(job.lines()).contains("OMPI_MCA_pml=ucx").doesNotContain(HINT, "UCX_MEM_EVENTS=no");
  }

  @Test
  void usersParameterFileWins(Sandbox sandbox) {
    sandbox.write("../home/.openmpi/mca-params.conf", "# pml = ucx\nbtl = self,vader\n");

    Outcome job = onHostWith("nothing", sandbox).with("env").run().expect(0);

    assertThat(job.lines()).contains(HINT).noneMatch(line -> line.startsWith("OMPI_MCA_btl="));
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void openMpiNeedsNone(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(
        sandbox.convene("-n 2 --no-hints").with(mpi.compile("hello")).run().expect(0), 2);
  }

  @Test
  void openMpiIsToldToYieldOnlyWhenRanksOutnumberCpus(Sandbox sandbox) {
    String yield = "OMPI_MCA_mpi_oversubscribe=1";
    int crowd = Runtime.getRuntime().availableProcessors() + 1;

    assertThat(sandbox.convene("-n 1 env").run().expect(0).lines()).doesNotContain(yield);
    assertThat(sandbox.convene("-n").with(crowd, "env").run().expect(0).lines())
        .filteredOn(yield::equals)
        .hasSize(crowd);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_4_1_6", "OPEN_MPI_5"})
  void openMpiYieldsOnlyWhenRanksOutnumberCpus(Mpi mpi, Sandbox sandbox) {
    Object program = mpi.compile("mpi_yield");
    int crowd = Runtime.getRuntime().availableProcessors() + 1;

    assertThat(sandbox.convene("-n 1").with(program).run().expect(0).lines())
        .containsExactly("spins");
    assertThat(sandbox.convene("-n").with(crowd, program).run().expect(0).lines())
        .hasSize(crowd)
        .containsOnly("yields");
  }

  /** Convene with one rank, in a mount namespace where only this device is visible. */
  private static Command onHostWith(String device, Sandbox sandbox) {
    return Host.unshare(sandbox, "--mount")
        .script(
            """
            set -e
            mount -t tmpfs none /sys/class
            mkdir -p /sys/class/$1
            mkdir dev
            for file in null zero random urandom; do touch dev/$file; mount --bind /dev/$file dev/$file; done
            mount --rbind dev /dev
            exec convene -n 1 "${@:2}"
            """)
        .with(device);
  }

  private static boolean isHint(String variable) {
    return variable.matches("(OMPI_MCA_(pml|btl)|UCX_).*");
  }
}
