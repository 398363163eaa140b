package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A rank's monitors, pulls of output and logs. The client checks what it gets: see pmix_watch.c.
 */
@Sandboxed
class LibpmixWatchTest {
  @Test
  void onTwoHosts(Sandbox sandbox) {
    assertServed(Hosts.TWO, Libpmix.V6, sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void onOneHost(Libpmix library, Sandbox sandbox) {
    assertServed(Hosts.ONE, library, sandbox);
  }

  @Tag("long")
  @Test
  void prterunServesTheSameProgram(Sandbox sandbox) {
    Outcome job =
        sandbox
            .command(Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root", "-n", 2)
            .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
            .with(Libpmix.V5.compile("pmix_watch"), "monitors", "pulls", "logs")
            .run();

    assertThat(job.expect(0).stdout()).contains("rank 0 of 2 on", "rank 1 of 2 on");
  }

  private static void assertServed(Hosts hosts, Libpmix library, Sandbox sandbox) {
    Command convene = hosts.convene(sandbox, "-n 2 --map-by node");
    Outcome job =
        convene
            .with(library.compile("pmix_watch"), "resources", "monitors", "pulls", "logs")
            .run()
            .expect(0);

    assertThat(job.stdout())
        .contains("rank 0 of 2 on " + hosts.first(), "rank 1 of 2 on " + hosts.second())
        .containsOnlyOnce("from the last rank");
    String watched = "convene: rank 1 on " + hosts.second();
    assertThat(job.stderr().lines())
        .containsExactlyInAnyOrder(
            watched + " has sent no heartbeat for 1 s; the job goes on",
            watched + " has sent no heartbeat for 1 s; the job goes on",
            watched + " has not touched 'progress' for 1 s; the job goes on",
            "logged as bytes",
            "logged as a string");
  }
}
