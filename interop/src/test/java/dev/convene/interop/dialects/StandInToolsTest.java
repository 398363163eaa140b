package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Horovod, PETSc, Accelerate and Parsl check of a launcher, and the lines that they run. */
@Sandboxed
class StandInToolsTest {
  /** Horovod takes the first of these that it finds. Accelerate looks only for the first. */
  private static final List<String> MAKERS =
      List.of("Open MPI", "OpenRTE", "IBM Spectrum MPI", "MPICH", "HYDRA", "Intel(R) MPI");

  @ParameterizedTest
  @CsvSource({"openmpi4, Open MPI", "openmpi5, Open MPI", "mpich, MPICH", "intel, Intel(R) MPI"})
  void horovodAndAccelerateKnowTheVersion(String dialect, String maker, Sandbox sandbox) {
    String version = shell(dialect, "mpirun --version", sandbox).run().expect(0).stdout();
    assertThat(version).startsWith(sandbox.convene("--version").run().expect(0).stdout());
    assertThat(MAKERS.stream().filter(version::contains).findFirst()).contains(maker);
  }

  /** PETSc stops if the variables are those of another MPI than the one that it links with. */
  @ParameterizedTest
  @CsvSource({"openmpi4, OPEN_MPI_4", "openmpi5, OPEN_MPI_5", "mpich, MPICH_5"})
  void petscFindsTheVariablesOfItsMpi(String dialect, Mpi mpi, Sandbox sandbox) {
    String variables = shell(dialect, "mpiexec -n 1 printenv", sandbox).run().expect(0).stdout();
    boolean hydra = variables.contains("MPIR_CVAR_CH3");
    boolean openMpi = !hydra && variables.contains("OMPI_COMM_WORLD_SIZE");
    assertThat(openMpi).as(variables).isEqualTo(mpi != Mpi.MPICH_5);
    Command job = shell(dialect, "mpiexec -n 1 $1", sandbox).with(mpi.compile("hello"));
    Host.assertHellos(job.run().expect(0), 1);
  }

  @Test
  void petscFindsOversubscribeInTheHelp(Sandbox sandbox) {
    assertThat(shell("openmpi4", "mpiexec -help all", sandbox).run().expect(0).stdout())
        .contains("--oversubscribe");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Horovod    | openmpi4 | OPEN_MPI_4 | mpirun --allow-run-as-root --tag-output -np 2 -H localhost:2 -bind-to none -map-by slot -mca pml ob1 -mca btl ^openib --timestamp-output -mca plm_rsh_args "-p 22" -mca btl_tcp_if_include lo -x NCCL_SOCKET_IFNAME=lo --output-filename out -x PATH
          Horovod    | openmpi5 | OPEN_MPI_5 | mpirun --allow-run-as-root --tag-output -np 2 -H localhost:2 -bind-to none -map-by slot -mca pml ob1 -mca btl ^openib -mca plm_rsh_no_tree_spawn true -mca plm_rsh_num_concurrent 64 -x PATH
          Horovod    | mpich    | MPICH_5    | mpirun -l -np 2 -ppn 2 -hosts localhost -bind-to none -map-by slot -genv NCCL_SOCKET_IFNAME=lo
          Horovod    | intel    | MPICH_5    | mpirun -l -np 2 -ppn 2 -hosts localhost -bootstrap=ssh -bootstrap-exec-args "-p 22" -iface lo -genv NCCL_SOCKET_IFNAME=lo
          Accelerate | openmpi4 | OPEN_MPI_4 | mpirun --hostfile slots --npernode 2 -n 2 --bind-to socket
          Accelerate | openmpi5 | OPEN_MPI_5 | mpirun --hostfile slots --npernode 2 -n 2 --bind-to socket
          Accelerate | intel    | MPICH_5    | mpirun -f names -ppn 2 -n 2
          Parsl      | openmpi5 | OPEN_MPI_5 | mpiexec --bind-to none -n 2 --hostfile slots
          Parsl      | mpich    | MPICH_5    | mpiexec --bind-to none -n 2 --hostfile names
          Parsl      | mpich    | MPICH_5    | mpiexec -n 2 -ppn 2 -hosts localhost
          """)
  void theirLinesRun(String tool, String dialect, Mpi mpi, String line, Sandbox sandbox) {
    sandbox.write("slots", "localhost slots=2\n");
    sandbox.write("names", "localhost\n");
    Outcome job = shell(dialect, line + " $1", sandbox).with(mpi.compile("hello")).run().expect(0);
    assertThat(job.lines().stream().map(text -> text.substring(text.indexOf("rank "))))
        .as(tool)
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on " + Host.NAME + ": sum 3", "rank 1 of 2 on " + Host.NAME + ": sum 3");
    assertThat(job.notices()).isEmpty();
  }

  private static Command shell(String dialect, String script, Sandbox sandbox) {
    return sandbox.shell(script).env("PATH", InstallMpirunTest.install(dialect, sandbox));
  }
}
