package dev.convene.interop.restart;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A program that saves its state reaches the same result through a crash, a hang and a lost host.
 */
@Sandboxed
class CheckpointTest {
  private static final String HOSTS = "-H host1:1,host2:1,host3:1";

  private final Cluster cluster = Cluster.shared();

  @Test
  void anMpiProgramOverSsh(Sandbox sandbox) {
    assertSurvives(Mpi.OPEN_MPI_5, cluster.convene(sandbox, HOSTS));
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"MPICH_5, false", "OPEN_MPI_4, false", "MPICH_5, true", "OPEN_MPI_5, true"})
  void otherMpisAndSlurm(Mpi mpi, boolean slurm, Sandbox sandbox) {
    assertSurvives(
        mpi,
        slurm
            ? cluster.on("host1", sandbox, "salloc", "-Q", "-N3", "--ntasks-per-node=1", "convene")
            : cluster.convene(sandbox, HOSTS));
  }

  @Tag("long")
  @Test
  void aDdpScript(Sandbox sandbox) {
    Command convene =
        cluster
            .convene(sandbox, HOSTS + " --torch-env --max-restarts 3 --spare-hosts 1")
            .with("--watchdog", "40s", "--grace", "1s", Peers.conda("pytorch/bin/python"))
            .with(Checkout.PROGRAMS.resolve("python/ddp_checkpoint.py"))
            .limit(Duration.ofMinutes(8));
    Outcome plain = convene.env("FAULTS", "").run().expect(0);
    sandbox.command("rm", "model.pt").run().expect(0);

    Outcome job = convene.env("FAULTS", "chl").run().expect(0);

    assertThat(job.lines())
        .as("%s", job)
        .containsExactlyInAnyOrder(
            "attempt 0: rank 1 of 2 starts at step 0 on host2",
            "attempt 1: rank 1 of 2 starts at step 20 on host2",
            "attempt 2: rank 1 of 2 starts at step 40 on host2",
            "attempt 3: rank 1 of 2 starts at step 60 on host3",
            only(plain, "slope "));
    assertThat(job.stderr())
        .containsSubsequence(
            "RuntimeError: a bad batch", "the watchdog ended", "in place of host2");
  }

  private static void assertSurvives(Mpi mpi, Command convene) {
    Command job =
        convene.with(
            "--max-restarts=3",
            "--spare-hosts=1",
            "--watchdog=5s",
            "--grace=200ms",
            mpi.compile("checkpoint_faults"));
    Outcome plain = job.with("plain.bin").env("FAULTS", "").run().expect(0);

    Outcome faulty = job.with("faulty.bin").env("FAULTS", "chl").run().expect(0);

    assertThat(faulty.lines())
        .as("%s", faulty)
        .filteredOn(line -> !line.startsWith("saved"))
        .containsOnlyOnce(
            "2 ranks start at step 0",
            "2 ranks start at step 20",
            "2 ranks start at step 40",
            "2 ranks start at step 60",
            "attempt 0 has rank 1 on host2",
            "attempt 3 has rank 1 on host3",
            only(plain, "after 100 steps"));
    assertThat(faulty.stderr())
        .containsSubsequence(
            "rank 1 on host2 was killed by SIGSEGV",
            "restart 1 of 3",
            "no rank has made progress for 5 s, and this is where the ranks are",
            "checkpoint.c:",
            "restart 2 of 3",
            "lost host host2",
            "restart 3 of 3, with host3 in place of host2");
  }

  private static String only(Outcome job, String start) {
    assertThat(job.lines()).filteredOn(line -> line.startsWith(start)).hasSize(1);
    return job.lines().stream().filter(line -> line.startsWith(start)).findFirst().orElseThrow();
  }
}
