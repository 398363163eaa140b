package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job that can never finish ends at once. A job that only waits reports who waits for whom. */
@Sandboxed
class HangsTest {
  @ParameterizedTest
  @EnumSource
  void rankThatNeverJoins(Mpi mpi, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 3")
            .script("((PMIX_RANK == 1)) || exec \"$1\"")
            .with(mpi.compile("hello"))
            .run()
            .expect(125);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "without calling MPI_Init");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void rankThatNeverFinalizes(Mpi mpi, Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 3").with(mpi.compile("mpi_failure"), "exit", 0).run().expect(125);

    assertThat(job.notices())
        .anyMatch(line -> line.contains(Host.rank(1) + " exited with code 0 without finalizing"));
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void lateRankIsNamedOnceAndTheJobGoesOn(Mpi mpi, Sandbox sandbox) {
    Running running =
        sandbox
            .convene("-n 2 --stall-after 200ms")
            .script("((PMIX_RANK == 1)) && await go; exec \"$1\"")
            .with(mpi.compile("hello"))
            .start()
            .awaitStderr("has not called MPI_Init");
    sandbox.touch("go");
    Outcome job = running.finish().expect(0);

    Host.assertHellos(job, 2);
    assertThat(job.notices())
        .filteredOn(line -> line.contains("has not called MPI_Init"))
        .singleElement()
        .asString()
        .contains("rank 0 has waited", "for " + Host.rank(1));
  }

  @Test
  void stalledGetNamesItsKey(Sandbox sandbox) {
    Running running =
        sandbox
            .convene("-n 3 --stall-after 200ms")
            .with(Libpmix.V5.compile("pmix_client"), "stalled-get")
            .start()
            .awaitStderr("'address'");
    sandbox.touch("go");
    Outcome job = running.finish().expect(0);

    assertThat(job.lines()).hasSize(3);
    assertThat(job.notices())
        .filteredOn(line -> line.contains("'address'"))
        .singleElement()
        .asString()
        .contains("rank 0 has waited", "for " + Host.rank(1));
  }
}
