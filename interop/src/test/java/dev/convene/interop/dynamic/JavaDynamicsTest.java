package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.rank.Dynamics;
import dev.convene.interop.rank.KeyTransfer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The Java client, under Convene and under other launchers. The ranks check their own answers. */
@Sandboxed
class JavaDynamicsTest {
  private static final Object[] DYNAMICS = Programs.java(Dynamics.class.getName());
  private static final Object[] KEY_TRANSFER = Programs.java(KeyTransfer.class.getName());

  @ParameterizedTest
  @EnumSource
  void namesGroupsEventsSpawnsAndSpaces(Hosts hosts, Sandbox sandbox) {
    Outcome job =
        hosts
            .convene(sandbox, "-n 3")
            .with(DYNAMICS)
            .with("names", "name-rules", "groups", "events", "missing", "spawn", "job-space")
            .run()
            .expect(0);

    assertThat(job.lines())
        .hasSize(5)
        .contains(
            "rank 0 of 3 on " + hosts.first(),
            "rank 1 of 3 on " + hosts.first(),
            "rank 2 of 3 on " + hosts.second());
    hosts.assertNothingLeft(sandbox);
  }

  @Test
  void theSameUnderPrterun(Sandbox sandbox) {
    Outcome job =
        prterun(sandbox, 3).with(DYNAMICS).with("names", "groups", "events", "spawn").run();

    assertThat(job.expect(0).lines()).filteredOn(line -> line.contains(" of 3 on ")).hasSize(3);
  }

  @Test
  void survivorsHearOfADeath(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 3 --keep-going").with(DYNAMICS).with("survivors").run();

    assertThat(job.expect(3).lines())
        .containsExactlyInAnyOrder("rank 0 of 3 on " + Host.NAME, "rank 1 of 3 on " + Host.NAME);
  }

  @Test
  void exampleSpawnsWorkersAndReadsTheirKeys(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 1").with(Checkout.ROOT.resolve("examples/Spawn.java")).run();

    assertThat(job.expect(0).lines())
        .containsExactly(
            "worker 0 of 3 on " + Host.NAME + " made 100",
            "worker 1 of 3 on " + Host.NAME + " made 121",
            "worker 2 of 3 on " + Host.NAME + " made 144");
    assertThat(job.stderr()).isEmpty();
  }

  @Test
  void jobsOfTwoConvenesReadEachOthersKeys(Sandbox sandbox) {
    assertSwapped(Hosts.TWO.convene(sandbox, "-n 2 --map-by node"), sandbox);
  }

  @Test
  void jobsOfConveneAndPrterunReadEachOthersKeys(Sandbox sandbox) {
    assertSwapped(prterun(sandbox, 2), sandbox);
  }

  @Test
  void jobsOfConveneAndOpenMpi4ReadEachOthersKeys(Sandbox sandbox) {
    assertSwapped(Mpi.OPEN_MPI_4.launcher(sandbox, 2), sandbox);
  }

  private static void assertSwapped(Command launcherOfTwo, Sandbox sandbox) {
    Running east = sandbox.convene("-n 1").with(KEY_TRANSFER).with("east", "west").start();
    Outcome west = launcherOfTwo.with(KEY_TRANSFER).with("west", "east").run().expect(0);

    assertThat(west.lines()).containsExactly("[east0]", "[east0]");
    assertThat(east.finish().expect(0).lines()).containsExactly("[west0, west1]");
  }

  private static Command prterun(Sandbox sandbox, int ranks) {
    return sandbox
        .command(Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root", "-n", ranks)
        .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
  }
}
