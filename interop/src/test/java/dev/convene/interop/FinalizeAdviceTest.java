package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.rank.NeverCloses;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A rank that exits without finalizing gets one line of advice, in the terms of its language. */
@Sandboxed
class FinalizeAdviceTest {
  private static Outcome assertAdvice(Command launch, String advice) {
    Outcome job = launch.run().expect(125);
    assertThat(job.stderr()).contains("exited with code 0 without finalizing");
    assertThat(job.notices())
        .filteredOn(line -> line.contains(" must "))
        .singleElement()
        .asString()
        .startsWith("convene: " + advice);
    assertThat(job.stderr().contains("Java")).isEqualTo(advice.contains("Java"));
    return job;
  }

  @Test
  void fortran(Sandbox sandbox) {
    Peers.debian("/usr/bin/gfortran");
    sandbox
        .command(
            Mpi.MPICH_4.tool("mpif90"),
            "-o",
            "stops",
            Checkout.PROGRAMS.resolve("fortran/stops.F90"))
        .run()
        .expect(0);
    Outcome job =
        assertAdvice(
            sandbox.convene("-n 2 ./stops"), "a Fortran rank must call MPI_Finalize before STOP");
    assertThat(job.lines()).filteredOn("2"::equals).hasSize(2);
  }

  @Test
  void cAloneAndUnderAWrapper(Sandbox sandbox) {
    Path program = Mpi.MPICH_5.compile("mpi_failure");
    assertAdvice(
        sandbox.convene("-n 2").with(program, "exit", 0),
        "a rank must call MPI_Finalize before it calls exit");
    assertAdvice(
        sandbox.convene("-n 2 env").with(program, "exit", 0),
        "a rank that has initialized MPI or PMIx must finalize it");
  }

  @Test
  void python(Sandbox sandbox) {
    assertAdvice(
        sandbox
            .convene("-n 1")
            .with(Mpi.MPICH_5.tool("python"), "-c", "import os, mpi4py.MPI; os._exit(0)"),
        "a Python rank must call MPI.Finalize() if it leaves by os._exit");
  }

  @Test
  void javaOnTwoHostsThatBothFail(Sandbox sandbox) {
    assertAdvice(
        Cluster.shared()
            .convene(sandbox, "-H host1:1,host2:1 --keep-going")
            .with(Programs.jar(NeverCloses.class)),
        "a Java rank must close its world");
  }
}
