package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** PMIx, PMI-1 and PMI-2 share one table of published names. */
@Sandboxed
class NamesTest {
  @Test
  void mpich4PublishesLooksUpAndUnpublishes(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2").with(Mpi.MPICH_4.compile("mpi_dynamic"), "names").run();

    assertThat(job.expect(0).lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on " + Host.NAME + " met 2", "rank 1 of 2 on " + Host.NAME + " met 2");
  }

  @Test
  void aValueGoesFromPmixToPmi1ToPmi2AndBack(Sandbox sandbox) {
    Peers.debian("/usr/include/slurm/pmi2.h");
    Path pmi1 = Mpi.MPICH_4.compile("mpi_dynamic");
    Path pmi2 = Programs.c("pmi2_names", List.of("-lpmi2"));
    Outcome job =
        sandbox
            .convene("-n 1")
            .with(Libpmix.V5.compile("pmix_spawn"))
            .with(1, Libpmix.V6.compile("pmix_dynamic"), "protocols", "then")
            .with("await", "pmix-published", "then")
            // Only an MPI job can be an MPI job's parent, so this child must not know its parent.
            .with(1, "env", "-u", "PMI_SPAWNED", pmi1, "relay", "then")
            .with("await", "pmi1-published", "then", 1, pmi2)
            .run()
            .expect(0);

    assertThat(job.stdout()).contains("rank 0 of 1 on " + Host.NAME + " with OpenPMIx 6");
    assertThat(sandbox.file("relayed")).exists();
  }
}
