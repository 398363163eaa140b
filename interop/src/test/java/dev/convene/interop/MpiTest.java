package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Unmodified programs of every MPI form one world, with no flag that names the MPI. */
@Sandboxed
class MpiTest {
  @ParameterizedTest
  @EnumSource
  void allReduce(Mpi mpi, Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 4").with(mpi.compile("hello")).run().expect(0);

    assertThat(job.lines()).containsExactlyInAnyOrderElementsOf(Host.hellos(4));
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }
}
