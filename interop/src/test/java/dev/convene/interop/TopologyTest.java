package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks are given the host's hwloc topology, and do not each scan sysfs for it. */
@Sandboxed
class TopologyTest {
  /** So many ranks wait for the topology, even if it is not in the cache. */
  private static final int MANY = 8;

  private static final String CACHE = "\"$HOME\"/.cache/convene/hwloc";

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MPICH_4")
  void noRankOfALargeJobScans(Mpi mpi, Sandbox sandbox) {
    assertThat(scans(sandbox.convene("-n " + MANY), mpi, MANY, sandbox)).isFalse();
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MPICH_4")
  void aSmallJobDoesNotWaitButLaterOnesUseTheCache(Mpi mpi, Sandbox sandbox) {
    assertThat(scans(sandbox.convene("-n 1"), mpi, 1, sandbox)).isTrue();

    awaitCacheHit(mpi, sandbox);
  }

  @Test
  void theUsersOwnHwlocSettingsWin(Sandbox sandbox) {
    Command convene = sandbox.convene("-n " + MANY).env("HWLOC_COMPONENTS", "-x86");

    assertThat(scans(convene, Mpi.OPEN_MPI_5, MANY, sandbox)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "chmod g+w \"$1\"",
        "chown nobody \"$1\"",
        "truncate -s -20 \"$1\"",
        "sed -i '1s/.*/another boot/' \"$1\"",
        "sed -i '2s/.*/0/' \"$1\""
      })
  void aCacheFileThatIsForeignDamagedOrOldIsNotUsed(String change, Sandbox sandbox) {
    assumeTrue(Host.isRoot() || !change.startsWith("chown"), "only root can give a file away");
    awaitCacheHit(Mpi.OPEN_MPI_5, sandbox);

    sandbox.shell("set -- " + CACHE + "/*; " + change).run().expect(0);

    assertThat(scans(sandbox.convene("-n 1"), Mpi.OPEN_MPI_5, 1, sandbox)).isTrue();
  }

  @Test
  void theTopologyHasTheCachesCoresAndDevicesThatLstopoFinds(Sandbox sandbox) {
    Path lstopo = Mpi.OPEN_MPI_5.tool("lstopo-no-graphics");
    sandbox.convene("-n").with(MANY, Mpi.OPEN_MPI_5.compile("hello")).run().expect(0);
    sandbox.shell("sed -n '/^<?xml/,$p' " + CACHE + "/* >shared.xml").run().expect(0);

    Command show = sandbox.command(lstopo, "--no-icaches", "--of", "console");
    assertThat(show.with("-i", "shared.xml").run().expect(0).stdout())
        .contains("PU L#0")
        .isEqualTo(show.run().expect(0).stdout());
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void bindingAndLocalityAreTheSameWithAndWithoutIt(Mpi mpi, Sandbox sandbox) {
    Command job = sandbox.convene("--bind-to core -n").with(MANY, mpi.compile("mpi_locality"));
    List<String> without = job.env("HWLOC_HIDE_ERRORS", 1).run().expect(0).lines();

    assertThat(job.run().expect(0).lines())
        .hasSize(MANY)
        .allMatch(line -> line.endsWith(" stayed"))
        .containsExactlyInAnyOrderElementsOf(without);
  }

  @Test
  void aJobWithoutMpiMakesNone(Sandbox sandbox) {
    sandbox.convene("-n").with(MANY, "true").run().expect(0);

    assertThat(sandbox.home()).isEmptyDirectory();
  }

  @Test
  void aHomeWithoutRoomForTheCacheIsHarmless(Sandbox sandbox) {
    sandbox.write("../home/.cache", "a file, not a directory");

    assertThat(scans(sandbox.convene("-n " + MANY), Mpi.OPEN_MPI_5, MANY, sandbox)).isFalse();
  }

  /** Any uevent on this machine outdates the cache, so one more job may not be enough. */
  private static void awaitCacheHit(Mpi mpi, Sandbox sandbox) {
    Await.until("a job that scans nothing", () -> !scans(sandbox.convene("-n 1"), mpi, 1, sandbox));
  }

  /** Runs hello, and says whether any rank has read a CPU's place in the topology from sysfs. */
  private static boolean scans(Command convene, Mpi mpi, int ranks, Sandbox sandbox) {
    // Open MPI 4 loads the topology only on demand. Without this variable, it always does.
    Outcome job =
        convene
            .script(
                """
                unset OMPI_MCA_orte_bound_at_launch
                exec "$1" -f --seccomp-bpf -e trace=open,openat -o "opened.$CONVENE_RANK" "$2"
                """)
            .with(Peers.debian("/usr/bin/strace"), mpi.compile("hello"))
            .run()
            .expect(0);
    Host.assertHellos(job, ranks);
    assertThat(job.stderr()).isEmpty();
    String opened = sandbox.shell("cat opened.*; rm opened.*").run().expect(0).stdout();
    assertThat(opened).contains("libmpi");
    return opened.contains("/topology/core_id");
  }
}
