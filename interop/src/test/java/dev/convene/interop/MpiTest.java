package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Unmodified programs of every MPI form one world, with no flag that names the MPI. */
@Sandboxed
class MpiTest {
  @ParameterizedTest
  @EnumSource
  void allReduce(Mpi mpi, Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 4").with(mpi.compile("hello")).run().expect(0);

    Host.assertHellos(job, 4);
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void mpi4py(Mpi mpi, Sandbox sandbox) {
    Path hello = Checkout.PROGRAMS.resolve("python/hello.py");
    Outcome job = sandbox.convene("-n 4").with(mpi.tool("python"), hello).run().expect(0);

    Host.assertHellos(job, 4);
    assertThat(job.stderr()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void worldOfOne(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(sandbox.convene("-n 1").with(mpi.compile("hello")).run().expect(0), 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_5"})
  void variablesOfAnOuterLauncherMisleadNoRank(Mpi outer, Sandbox sandbox) {
    Command inner = outer.launcher(sandbox, 1).with("convene", "-n", 3, outer.compile("hello"));

    Host.assertHellos(inner.run().expect(0), 3);
  }
}
