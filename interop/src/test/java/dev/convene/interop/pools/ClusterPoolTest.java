package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pools of several hosts. */
@Sandboxed
class ClusterPoolTest {
  private final Cluster cluster = Cluster.shared();

  @Test
  void aBatchOfMixedMpisUnderSlurm(Sandbox sandbox) {
    // Not MPICH 4, which may hang at its exit across hosts, under its own launcher too.
    List<Mpi> mpis = List.of(Mpi.OPEN_MPI_4, Mpi.MPICH_5, Mpi.OPEN_MPI_5, Mpi.MPICH_5);
    sandbox.write(
        "jobs",
        String.join("\n", mpis.stream().map(mpi -> "-N 1 " + mpi.compile("hello")).toList()));

    Outcome batch =
        cluster
            .on("host1", sandbox, "salloc", "-Q", "-N3", "--ntasks-per-node=2")
            .with("convene", "batch", "--output-dir", "out", "jobs")
            .run()
            .expect(0);

    assertThat(batch.stderr()).contains("4 passed");
    for (int line = 1; line <= mpis.size(); line++) {
      Cluster.assertHellos(
          sandbox.shell("cat out/" + line + "-*.out").run(), "host1", "host2", "host3");
    }
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void aLastingPoolInAnAllocation(Sandbox sandbox) {
    Outcome script =
        cluster
            .on("host1", sandbox, "salloc", "-Q", "-N3", "--ntasks-per-node=1")
            .script("convene pool start && convene --pool default \"$1\" && convene pool stop")
            .with(Mpi.OPEN_MPI_5.compile("hello"))
            .run()
            .expect(0);

    assertThat(script.stderr()).contains("3 slots on 3 hosts");
    Cluster.assertHellos(script, "host1", "host2", "host3");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void aLostHostFailsOnlyTheJobsOnIt(Sandbox sandbox) {
    cluster.convene(sandbox, "pool start p -H host1:1,host2:1,host3:1").run().expect(0);
    Running spared =
        cluster
            .convene(sandbox, "--pool p -H host3")
            .script("hostname; await go")
            .start()
            .awaitStdout("host3");
    sandbox.write("jobs", "-n 2 sh -c 'test -e go || exec sleep 600'\n");
    Running batch = cluster.convene(sandbox, "batch --pool p --retries 1 --log log jobs").start();
    Await.until("a rank on host2", () -> !cluster.processes("host2", sandbox, "sleep").isEmpty());
    Running large =
        cluster
            .convene(sandbox, "--pool p -n 3 --stall-after 0.1 true")
            .start()
            .awaitStderr("for free slots");

    cluster.processes("host2", sandbox, "convene").forEach(ProcessHandle::destroyForcibly);

    batch.awaitStderr("host2");
    assertThat(large.finish().expect(125).stderr()).contains("--oversubscribe");
    assertThat(cluster.convene(sandbox, "pool status").run().expect(0).stdout())
        .containsPattern("host2.*lost");
    sandbox.touch("go");
    spared.finish().expect(0);
    batch.finish().expect(0);
    assertThat(Pools.lines(sandbox, "log"))
        .satisfiesExactly(
            first -> assertThat(first).contains("\"status\":125", "host2"),
            second -> assertThat(second).contains("\"status\":0"));
    cluster.convene(sandbox, "pool stop").run().expect(0);
    // A killed Node leaves its directories, which the next run on its host removes.
    assertThat(cluster.leftovers(sandbox)).allMatch(left -> left.startsWith("host2: $TMPDIR/"));
    cluster.convene(sandbox, "-H host2 true").run().expect(0);
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void aPoolThatIsKilledLeavesNothingOnOtherHosts(Sandbox sandbox) {
    cluster.convene(sandbox, "pool start p -H host2:1,host3:1").run().expect(0);
    List<ProcessHandle> pool = cluster.processes("host1", sandbox, "convene");
    Running job =
        cluster
            .convene(sandbox, "--pool p")
            .script("hostname; exec sleep 600")
            .start()
            .awaitLines(2);

    pool.forEach(ProcessHandle::destroyForcibly);

    assertThat(job.finish().expect(125).lines()).containsExactlyInAnyOrder("host2", "host3");
    Await.until(
        "the end of the pool", () -> cluster.processes("host1", sandbox, "convene").isEmpty());
    cluster.convene(sandbox, "pool status p").run().expect(125);
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void aPoolOfWhichNoHostComesUpFailsToStart(Sandbox sandbox) {
    Outcome start =
        cluster
            .convene(sandbox, "pool start p -H no-such-user@host2,no-such-user@host3")
            .run()
            .expect(125);

    assertThat(start.stderr()).contains("cannot start host host2", "cannot start host host3");
    cluster.awaitNothingLeft(sandbox);
  }
}
