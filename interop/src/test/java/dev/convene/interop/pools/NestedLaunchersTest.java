package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job of a batch runs a launcher of its own, whose world must not be that of the job. */
@Sandboxed
class NestedLaunchersTest {
  /** It is the one launcher that looks for the signs of an outer one, and refuses to run. */
  @Test
  void openMpi4(Sandbox sandbox) {
    mpirun(Mpi.OPEN_MPI_4, sandbox);
  }

  @ParameterizedTest
  @EnumSource(names = "OPEN_MPI_4", mode = EnumSource.Mode.EXCLUDE)
  @Tag("long")
  void otherMpis(Mpi mpi, Sandbox sandbox) {
    mpirun(mpi, sandbox);
  }

  @Test
  @Tag("long")
  void intelMpi(Sandbox sandbox) {
    Path libraries = Peers.conda("intel/lib");
    Command mpiexec =
        sandbox
            .command(Peers.conda("intel/bin/mpiexec"), "-n", 3, Mpi.MPICH_5.compile("hello"))
            .env("LD_LIBRARY_PATH", libraries)
            .env("FI_PROVIDER_PATH", libraries)
            .env("FI_TCP_IFACE", "lo")
            .env("I_MPI_DEBUG", 1);

    Outcome batch = inBatch(mpiexec);

    assertThat(batch.stdout()).contains("Intel(R) MPI Library");
    assertThat(batch.lines())
        .filteredOn(line -> line.matches("rank \\d of 3 on .*: sum 6"))
        .hasSize(3);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5", "MPICH_5"})
  @Tag("long")
  void conveneItself(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(inBatch(sandbox.convene("-n 3").with(mpi.compile("hello"))), 3);
  }

  @Test
  void onlyJobsOfOneRankLackTheVariableThatStopsMpirun(Sandbox sandbox) {
    String echo = " sh -c 'echo $CONVENE_BATCH_LINE ${OMPI_UNIVERSE_SIZE-none}'\n";
    sandbox.write(
        "jobs",
        String.join(echo, "-n 1", "-n 2", "-n 1 -usize 7", "-n 1 -x OMPI_UNIVERSE_SIZE=9", ""));

    assertThat(sandbox.convene("batch -H localhost:4 jobs").run().expect(0).lines())
        .containsExactlyInAnyOrder("1 none", "2 4", "2 4", "3 none", "4 9");
  }

  @ParameterizedTest
  @EnumSource(names = "OPEN_MPI_4")
  void aJobOfOneRankKnowsItsUniverseAndSpawns(Mpi mpi, Sandbox sandbox) {
    String program = " " + mpi.compile("mpi_universe") + "\n";
    sandbox.write("jobs", "-n 1" + program + "-n 1 -usize 7" + program);

    assertThat(sandbox.convene("batch -H localhost:4 jobs").run().expect(0).lines())
        .containsExactlyInAnyOrder("parent 4", "child 4", "parent 7", "child 7");
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4_1_6", "OPEN_MPI_5"})
  @Tag("long")
  void soItDoesWithOtherOpenMpis(Mpi mpi, Sandbox sandbox) {
    aJobOfOneRankKnowsItsUniverseAndSpawns(mpi, sandbox);
  }

  private static void mpirun(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(inBatch(mpi.launcher(sandbox, 3).with(mpi.compile("hello"))), 3);
  }

  private static Outcome inBatch(Command launcher) {
    Outcome batch =
        launcher
            .under("convene", "batch", "-q", "-n", "{N}", "--each", "N=1", "--")
            .run()
            .expect(0);
    assertThat(batch.notices()).isEmpty();
    return batch;
  }
}
