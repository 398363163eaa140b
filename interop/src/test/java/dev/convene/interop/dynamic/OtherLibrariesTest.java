package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** MVAPICH and Open MPI's OpenSHMEM, on one host and on two. */
@Sandboxed
@ParameterizedClass
@EnumSource(Hosts.class)
class OtherLibrariesTest {
  private final Hosts hosts;

  OtherLibrariesTest(Hosts hosts) {
    this.hosts = hosts;
  }

  @Test
  void openShmem(Sandbox sandbox) {
    sayHello(Mpi.OPEN_MPI_5.compileShmem("shmem_hello"), sandbox);
  }

  @Tag("long")
  @Test
  void mvapich(Sandbox sandbox) {
    sayHello(Mpi.compileWithMvapich("hello"), sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"spawn-multiple, parent, first, second", "ports, server, client, client"})
  void mvapichJobsMeet(
      String scenario, String parents, String first, String second, Sandbox sandbox) {
    Path program = Mpi.compileWithMvapich("mpi_dynamic");
    // An address of UCX, the default, is too long for the name of a port.
    Outcome job =
        hosts
            .convene(sandbox, "-n 2 -x MPIR_CVAR_CH4_NETMOD=ofi")
            .with(program, scenario)
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            parents + " 0 of 2 on " + hosts.first() + " met 4",
            parents + " 1 of 2 on " + hosts.first() + " met 4",
            first + " 0 of 2 on " + hosts.second() + " met 4",
            second + " 1 of 2 on " + hosts.second() + " met 4");
  }

  private void sayHello(Path program, Sandbox sandbox) {
    Outcome job = hosts.convene(sandbox, "-n 4").with(program).run().expect(0);

    Cluster.assertHellos(job, hosts.first(), hosts.first(), hosts.second(), hosts.second());
    assertThat(job.notices()).isEmpty();
    hosts.assertNothingLeft(sandbox);
  }
}
