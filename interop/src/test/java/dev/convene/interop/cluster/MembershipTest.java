package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Hosts join and leave a pool. With a fan-out of 1, each host is under the one before it. */
@Sandboxed
class MembershipTest {
  private static final String CHAIN = "pool start p --fan-out 1 -H host1:1,host2:1,host3:1";

  private Sandbox sandbox;
  private ClusterFixture fixture;

  @BeforeEach
  void useSharedHosts(Sandbox own) {
    sandbox = own;
    fixture = ClusterFixture.shared(sandbox);
  }

  @Test
  void anOrphanEndsItsRanksAndAttachesElsewhereAndTheLostHostComesBack() {
    succeed(CHAIN);
    ProcessHandle orphan = fixture.conveneOn("host3");
    Running spared = waiter("host1");
    Running cutOff =
        fixture
            .convene("--pool p -H host3 --grace 0.5")
            .script("trap '' TERM; echo up; exec sleep 600")
            .start()
            .awaitLines(1);

    fixture.conveneOn("host2").destroyForcibly();

    assertThat(cutOff.finish().expect(125).stderr())
        .contains("lost host host2", "ranks on host3 were linked through that host");
    assertThat(fixture.cluster().processes("host3", sandbox, "sleep")).isEmpty();
    assertThat(states()).isEqualTo("up lost up");
    assertThat(fixture.conveneOn("host3")).isEqualTo(orphan);
    sandbox.touch("go");
    spared.finish().expect(0);
    assertThat(succeed("pool grow p -H host2,host3").stderr())
        .contains("host3 is in the pool already", "3 slots on 3 hosts");
    assertWorld("host1", "host2", "host3");
    stop();
  }

  @Test
  void aPoolGrowsAndAnInnerHostDrains() {
    succeed("pool start p --fan-out 1 -H host1:1");
    sandbox.write("hosts", "host2 slots=1\nhost3 slots=1\n");
    succeed("pool grow p --hostfile hosts");
    Running job = waiter("host2");

    succeed("pool drain p host2");

    assertThat(succeed("pool status p").stdout()).containsPattern("host2 +0 +1 +draining");
    sandbox.touch("go");
    job.finish().expect(0);
    awaitStates("up drained up");
    assertWorld("host1", "host3");
    Await.until(
        "the end of host2's Node", () -> fixture.cluster().processes("host2", sandbox).isEmpty());
    stop();
  }

  @Test
  @Tag("long")
  void hostsThatDoNotStartAreNamedAndThePoolGoesOn() {
    Outcome start = succeed("pool start p -q --fan-out 1 -H no-such-user@host2,host3");

    assertThat(start.stderr()).contains("1 slot on 1 host, but without host2");
    assertThat(refusal("pool grow p -H host1,no-such-user@host2"))
        .contains("cannot start host host2", "2 slots on 2 hosts");
    assertThat(refusal("pool grow p")).contains("-H or --hostfile");
    assertThat(refusal("pool grow p -H host2 --fan-out 2"))
        .contains("--fan-out is not for pool grow");
    assertThat(refusal("pool drain p")).contains("usage");
    assertThat(refusal("pool drain p host9")).contains("'host9' is not in the pool");
    succeed("pool drain p host1");
    assertThat(refusal("pool drain p host3")).contains("is the last that takes jobs");
    assertThat(succeed("pool log p").stdout())
        .contains("host host2 is out of the pool", "host host1 is drained");
    assertWorld("host3");
    stop();
  }

  @Test
  @Tag("long")
  void theHostsUnderOneThatIsCutOffAttachElsewhereAndOthersMoveForADrain() {
    try (Cluster own = Cluster.separate(6)) {
      fixture = new ClusterFixture(own, sandbox);
      // host4 and host5 are under host2, and host6 is under host3.
      succeed("pool start p --fan-out 2 --host-timeout 5s -H host1,host2,host3,host4,host5,host6");
      Running spared = waiter("host6");
      Running cutOff = waiter("host4");

      fixture.drop("host2", "iifname eth0");
      for (String host : List.of("host1", "host4", "host5")) {
        fixture.drop(host, "ip saddr 10.91.0.2");
      }

      assertThat(cutOff.finish().expect(125).stderr())
          .contains("lost host host2", "silent for 5 s");
      awaitStates("up lost up up up up");
      succeed("pool drain p host3");
      assertThat(states()).startsWith("up lost draining");
      sandbox.touch("go");
      spared.finish().expect(0);
      awaitStates("up lost drained up up up");
      assertWorld("host1", "host4", "host5", "host6");
      stop();
    }
  }

  @Test
  @Tag("long")
  void anInnerNodeThatGetsSigtermLeavesItsChildToThePool() {
    succeed(CHAIN);

    fixture.conveneOn("host2").destroy();

    awaitStates("up lost up");
    assertWorld("host1", "host3");
    stop();
  }

  @Test
  @Tag("long")
  void anOrphanWhoseHeadIsGoneEndsItsRanksAndExits() {
    succeed(CHAIN + " " + ClusterFixture.HOST_TIMEOUT);
    ProcessHandle head = fixture.conveneOn("host1");
    ProcessHandle orphan = fixture.conveneOn("host3");
    Running job =
        fixture
            .convene("--pool p -H host3")
            .script("echo up; exec sleep 600")
            .start()
            .awaitLines(1);

    // A stopped Head gives the orphan no parent, and host2 cannot say that the Head has ended.
    sandbox.signal("STOP", head);
    fixture.conveneOn("host2").destroyForcibly();
    Await.until(
        "the rank's end", () -> fixture.cluster().processes("host3", sandbox, "sleep").isEmpty());
    assertThat(orphan.isAlive()).isTrue();
    head.destroyForcibly();

    job.finish().expect(125);
    sandbox.awaitNoProcess();
  }

  @Test
  @Tag("long")
  void aHeadThatIsKilledEndsTheWholeTreeWithNoWaitForAParent() {
    succeed(CHAIN + " --host-timeout 10m");

    fixture.conveneOn("host1").destroyForcibly();

    sandbox.awaitNoProcess();
  }

  @Test
  @Tag("long")
  void underSlurmAnOrphanAttachesElsewhereAndSrunBringsTheHostBack() {
    Running script =
        fixture
            .cluster()
            .on("host1", sandbox, "salloc", "-Q", "-N3", "--ntasks-per-node=1")
            .script(
                """
                set -e
                convene pool start p --fan-out 1; touch started; await lost
                convene pool grow p -H host2:1
                convene --pool p "$1"
                convene pool stop p
                """)
            .with(Mpi.OPEN_MPI_5.compile("hello"))
            .start();
    script.await("the pool", () -> Files.exists(sandbox.file("started")));

    fixture.conveneOn("host2").destroyForcibly();
    awaitStates("up lost up");
    sandbox.touch("lost");

    Cluster.assertHellos(script.finish().expect(0), "host1", "host2", "host3");
    fixture.awaitNothingLeft();
  }

  @Test
  @Tag("long")
  void underSlurmOneHostThatCannotStartDoesNotTakeTheOthersAlong() {
    // The wrapper stands in for a host on which Convene cannot start.
    Path convene = fixture.script("remote", "[[ $(hostname) != host2 ]] && exec convene \"$@\"");
    Outcome script =
        fixture
            .cluster()
            .on("host1", sandbox, "salloc", "-Q", "-N3", "--ntasks-per-node=1")
            .script(
                "convene pool start p --remote-convene $2 && convene --pool p $1 && convene pool stop p")
            .with(Mpi.OPEN_MPI_5.compile("hello"), convene)
            .run()
            .expect(0);

    assertThat(script.stderr()).contains("2 slots on 2 hosts, but without host2");
    Cluster.assertHellos(script, "host1", "host3");
    fixture.awaitNothingLeft();
  }

  @Test
  void aSpawnAddsAHostToTheJobsOwnPool() {
    assertSpawnsOnHost3(Mpi.OPEN_MPI_5, "-H host1:2,host2:1 -n 2", "add-host", "host3:2");
  }

  @ParameterizedTest
  @Tag("long")
  @CsvSource({
    "OPEN_MPI_4, -n 2 --no-hints, add-host, host3:2",
    "OPEN_MPI_4, -n 2 --no-hints, add-hostfile, hosts",
    "OPEN_MPI_5, -n 2 --no-hints, add-hostfile, hosts"
  })
  void aSpawnAddsAHostToAJobOfOneHost(Mpi mpi, String options, String key, String value) {
    sandbox.write("hosts", "host3 slots=2\n");
    assertSpawnsOnHost3(mpi, options, key, value);
  }

  @ParameterizedTest
  @Tag("long")
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void aSpawnThatCannotUseItsHostSaysWhy(Mpi mpi) {
    Outcome hinted = spawn(mpi, "-n 2", "add-host", "host3:2");
    Outcome refused = spawn(mpi, "-n 2 --no-hints", "add-host", "no-such-user@host3:2");

    assertThat(hinted.stderr()).contains("cannot spawn", "--no-hints");
    assertThat(refused.stderr()).contains("cannot spawn", "cannot start host host3");
    assertThat(List.of(hinted.status(), refused.status())).doesNotContain(0);
    fixture.awaitNothingLeft();
  }

  private Outcome spawn(Mpi mpi, String options, String key, String value) {
    return fixture.convene(options).with(mpi.compile("mpi_dynamic"), "spawn", key, value).run();
  }

  private void assertSpawnsOnHost3(Mpi mpi, String options, String key, String value) {
    assertThat(spawn(mpi, options, key, value).expect(0).lines())
        .containsExactlyInAnyOrder(
            "parent 0 of 2 on host1 met 4",
            "parent 1 of 2 on host1 met 4",
            "child 0 of 2 on host3 met 4",
            "child 1 of 2 on host3 met 4");
    fixture.awaitNothingLeft();
  }

  private Outcome succeed(String words) {
    return fixture.convene(words).run().expect(0);
  }

  private String refusal(String words) {
    return fixture.convene(words).run().expect(125).stderr();
  }

  private Running waiter(String host) {
    return fixture
        .convene("--pool p -H " + host)
        .script(ClusterFixture.WAITS)
        .start()
        .awaitLines(1);
  }

  /** The last column of each host's row. */
  private String states() {
    return String.join(
        " ",
        succeed("pool status p").lines().stream()
            .skip(2)
            .map(row -> row.strip().replaceAll(".* ", ""))
            .toList());
  }

  private void awaitStates(String wanted) {
    Await.until(() -> wanted + " in place of " + states(), () -> states().equals(wanted));
  }

  private void assertWorld(String... hosts) {
    Outcome job = fixture.convene("--pool p").with(Mpi.OPEN_MPI_5.compile("hello")).run();
    Cluster.assertHellos(job.expect(0), hosts);
  }

  private void stop() {
    succeed("pool stop p");
    fixture.awaitNothingLeft();
  }
}
