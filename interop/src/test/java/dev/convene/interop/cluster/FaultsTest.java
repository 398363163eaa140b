package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * When a process or a host of a running job is lost, the job ends with a message, and nothing is
 * left.
 */
@Sandboxed
class FaultsTest {
  @ParameterizedTest
  @EnumSource
  void killedNodeEndsTheJob(LaunchMode mode, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running = start(mode, sandbox);

    fixture.conveneOn("host2").destroyForcibly();

    assertThat(running.finish().expect(125).notices().getFirst()).contains("lost host host2");
    sandbox.awaitNoProcess();
  }

  @Test
  void killedNodeTakesThoseUnderItAlong(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        fixture
            .convene("-H host2:1,host3:1 --fan-out 1")
            .script(ClusterFixture.WAITS)
            .start()
            .awaitLines(2);

    fixture.conveneOn("host2").destroyForcibly();

    assertThat(running.finish().expect(125).notices().getFirst()).contains("lost host host2");
    sandbox.awaitNoProcess();
    assertThat(fixture.cluster().leftovers(sandbox)).allMatch(left -> left.startsWith("host2"));
  }

  @Test
  void cutCableEndsTheRanksOnBothSides(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      Running running =
          fixture
              .convene("-H host1,host2,host3 -N 1 " + ClusterFixture.HOST_TIMEOUT)
              .script(ClusterFixture.WAITS)
              .start();
      running.awaitLines(3);

      fixture.drop("host3", "iifname eth0");
      fixture.drop("host1", "ip saddr 10.91.0.3");

      assertThat(running.finish().expect(125).notices().getFirst())
          .contains("lost host host3", "silent for 3 s");
      fixture.awaitNothingLeft();
    }
  }

  @Test
  void stoppedNodeIsALostHostAndCleansUpWhenContinued(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        fixture
            .convene("-H host2:1 " + ClusterFixture.HOST_TIMEOUT)
            .script(ClusterFixture.WAITS)
            .start()
            .awaitLines(1);
    ProcessHandle node = fixture.conveneOn("host2");

    sandbox.signal("STOP", node);

    assertThat(running.finish().expect(125).notices().getFirst()).contains("lost host host2");
    sandbox.signal("CONT", node);
    fixture.awaitNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "SALLOC"})
  void nodesThatLoseTheHeadEndTheirRanksGently(LaunchMode mode, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running = start(mode, sandbox);

    fixture.cluster().processes("host1", sandbox, "convene").stream()
        .filter(head -> !ProcFs.read(head, "cmdline").contains("--serve-node"))
        .forEach(ProcessHandle::destroyForcibly);

    running.finish();
    sandbox.awaitNoProcess();
    assertThat(fixture.cluster().leftovers(sandbox)).allMatch(left -> left.startsWith("host1"));
    assertThat(List.of(sandbox.file("ended.2"), sandbox.file("ended.3"))).allMatch(Files::exists);
  }

  @ParameterizedTest
  @EnumSource(names = {"SALLOC", "SBATCH"})
  void slurmAccountsForTheJobAndScancelEndsIt(LaunchMode mode, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running = start(mode, sandbox);
    assertThat(fixture.run("host1", "squeue -h --steps -o '%j %N' -j $(<job)").lines())
        .contains("convene host[1-3]");

    fixture.run("host1", "scancel $(<job)");

    // The batch script is killed too, so it writes no status.
    fixture.run(
        "host1", "while [[ $(squeue -h -j $(<job)) ]]; do sleep 0.1; done; echo 143 >status");
    assertThat(running.finish().status()).isNotZero();
    fixture.awaitNothingLeft();
  }

  /**
   * Starts four ranks that wait, and that create a file on SIGTERM. They use shell builtins for
   * both, since Slurm's own SIGTERM could kill a child process.
   */
  private static Running start(LaunchMode mode, Sandbox sandbox) {
    return mode.convene(sandbox)
        .script(
            """
            trap ': >ended.$PMIX_RANK; exit 143' TERM
            ((PMIX_RANK)) || echo $SLURM_JOB_ID >job
            mkfifo never.$PMIX_RANK; : >up.$PMIX_RANK
            for _ in {1..900}; do read -r -t 0.1 <>never.$PMIX_RANK; done
            """)
        .start()
        .await(
            "four ranks",
            () -> IntStream.range(0, 4).allMatch(rank -> Files.exists(sandbox.file("up." + rank))));
  }
}
