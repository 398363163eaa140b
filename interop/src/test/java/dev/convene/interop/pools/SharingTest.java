package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Concurrent jobs in one pool. */
@Sandboxed
class SharingTest {
  @Test
  void jobsWaitForSlotsAndOneThatCanNeverFitIsRefused(Sandbox sandbox) {
    Pools.start(sandbox, 3);
    Running first = Pools.job(sandbox, "-n 2 await go").start();
    Pools.awaitJobs(sandbox, 1, 0);
    Running large =
        Pools.job(sandbox, "-n 3 --stall-after 0.1 test -e go")
            .start()
            .awaitStderr("for free slots");

    assertThat(Pools.job(sandbox, "-n 1 echo gap").run().expect(0).lines()).containsExactly("gap");
    assertThat(Pools.job(sandbox, "-n 4 true").run().expect(125).stderr())
        .contains("--oversubscribe");
    assertThat(sandbox.convene("pool status").run().expect(0).stdout())
        .contains("pool p: 1 job running, 1 waiting")
        .containsPattern("3 +2 +up");
    sandbox.touch("go");

    first.finish().expect(0);
    large.finish().expect(0);
    assertThat(Pools.job(sandbox, "-n 4 --oversubscribe printenv PMI_SIZE").run().expect(0).lines())
        .containsExactly("4", "4", "4", "4");
    Pools.stop(sandbox);
  }

  @Test
  void boundJobsNeverShareACore(Sandbox sandbox) {
    // Each job holds a lock named after its CPUs. There are more slots than most machines have
    // cores.
    sandbox.write(
        "rank",
        "cpus=$(grep Cpus_allowed_list /proc/self/status | cut -f2); flock -n \"$cpus\" sleep 0.1");
    sandbox.write("jobs", "-n 1 --bind-to core bash rank\n".repeat(12));

    Outcome batch = sandbox.convene("batch -H localhost:8 jobs").run().expect(0);

    assertThat(batch.stderr()).contains("12 passed");
  }

  @Test
  void aStalledReaderAFloodAndAFailureHarmNoOtherJob(Sandbox sandbox) {
    ProcessHandle pool = Pools.start(sandbox, 4);
    Running stalled = Pools.job(sandbox, "-n 1 yes").start().awaitLines(1).signal("STOP");
    Running flood = sandbox.shell("exec convene --pool p -n 1 cat /dev/zero >/dev/null").start();
    Await.until("the flood", () -> ProcFs.bytesWritten(pool) > 300 << 20);

    Pools.job(sandbox, "-n 2").script("kill -KILL 0").run().expect(137);
    assertThat(Pools.job(sandbox, "-n 2 seq 20000").run().expect(0).lines()).hasSize(40000);

    assertThat(Long.parseLong(ProcFs.field(pool, "status", "VmHWM").replace(" kB", "")))
        .isLessThan(250_000);
    flood.signal("TERM").finish().expect(143);
    stalled.signal("KILL").finish();
    Pools.awaitJobs(sandbox, 0, 0);
    Pools.stop(sandbox);
  }

  /** Debian's MPICH 4 is built on UCX, where it cannot open a port. */
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MPICH_4")
  void separateJobsMeetByName(Mpi mpi, Sandbox sandbox) {
    Path program = mpi.compile("rendezvous");
    Pools.start(sandbox, 3);
    // An address of UCX, MPICH 5's default, is too long for the name of a port.
    Map<String, String> ofi = Map.of("MPIR_CVAR_CH4_NETMOD", "ofi");
    Running server =
        Pools.job(sandbox, "-n 2")
            .env(ofi)
            .with(program, "server")
            .start()
            .awaitStdout("published");

    Outcome client = Pools.job(sandbox, "-n 1").env(ofi).with(program, "client").run().expect(0);

    assertThat(client.lines()).containsExactly("heard a server of 2");
    assertThat(server.finish().expect(0).lines())
        .containsExactly("published", "heard a client of 1");
    Pools.stop(sandbox);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5", "MPICH_5"})
  void withNoPoolTheErrorSaysHowToStartOne(Mpi mpi, Sandbox sandbox) {
    Outcome client = sandbox.convene("-n 1").with(mpi.compile("rendezvous"), "client").run();

    assertThat(client.status()).isNotZero();
    assertThat(client.notices())
        .anyMatch(line -> line.contains("ocean") && line.contains("convene pool start"));
  }
}
