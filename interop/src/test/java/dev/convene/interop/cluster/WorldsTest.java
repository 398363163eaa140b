package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Programs of every kind form one world on three hosts, over ssh and under Slurm. */
@Sandboxed
class WorldsTest {
  private final Cluster cluster = Cluster.shared();

  @ParameterizedTest
  @EnumSource
  void openMpi4(LaunchMode mode, Sandbox sandbox) {
    sayHello(mode, sandbox, Mpi.OPEN_MPI_4.compile("hello"));
  }

  @ParameterizedTest
  @EnumSource
  void openMpi5(LaunchMode mode, Sandbox sandbox) {
    sayHello(mode, sandbox, Mpi.OPEN_MPI_5.compile("hello"));
  }

  @ParameterizedTest
  @EnumSource
  void mpich5(LaunchMode mode, Sandbox sandbox) {
    sayHello(mode, sandbox, Mpi.MPICH_5.compile("hello"));
  }

  /** Intel MPI's package has no header, but the library has MPICH's ABI. */
  @ParameterizedTest
  @EnumSource
  void intelMpi(LaunchMode mode, Sandbox sandbox) {
    Path lib = Peers.conda("intel/lib");
    List<String> flags =
        List.of(
            "-I" + Peers.conda("mpich5/include"),
            "-L" + lib,
            "-lmpi",
            "-Wl,-rpath," + lib,
            "-Wl,--allow-shlib-undefined");

    sayHello(mode, sandbox, Programs.c("hello", flags));
  }

  @Test
  void pmi2(Sandbox sandbox) {
    Peers.debian("/usr/include/slurm/pmi2.h");
    Command convene =
        LaunchMode.SSH.convene(sandbox).env("WANTED_MAPPING", "(vector,(0,1,2),(1,2,1))");

    Outcome job = convene.with(Programs.c("pmi2_client", List.of("-lpmi2"))).run().expect(0);

    Cluster.assertHellos(job, LaunchMode.HOST_OF_RANK);
  }

  @ParameterizedTest
  @EnumSource
  void javaRanks(LaunchMode mode, Sandbox sandbox) {
    // Compiling the source file in every rank is slow, so it is compiled once.
    Object[] program =
        mode == LaunchMode.SSH
            ? new Object[] {Checkout.ROOT.resolve("examples/Exchange.java")}
            : Programs.java("Exchange");

    assertExchanged(mode.convene(sandbox).with(program).run().expect(0));
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void javaRanksUnderSlurmsOwnPmix(Sandbox sandbox) {
    Command srun = cluster.on("host1", sandbox, "srun", "--mpi=pmix", "-N3", "-n4");

    // Under Debian's Slurm a fence that collects nothing does not wait for other hosts, in C
    // either.
    // So each host is kept up while its values may still be asked for.
    String linger = "\"$@\" && touch done.$SLURM_PROCID && await done.{0..3}";

    assertExchanged(srun.script(linger).with(Programs.java("Exchange")).run().expect(0));
  }

  @Test
  void abortOnAnotherHostGivesTheExitStatus(Sandbox sandbox) {
    Outcome job =
        cluster
            .convene(sandbox, "-H host1,host2,host3 -n 3")
            .with(Mpi.OPEN_MPI_5.compile("mpi_failure"), "abort", 7)
            .run()
            .expect(7);

    assertThat(job.notices().getFirst()).contains("rank 1 on host2", "aborted");
    assertThat(job.stderr()).contains("the last words of rank 1");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void sharedMemoryOfMpichIsRemovedFromEveryHost(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      Running running =
          own.convene(sandbox, "-H host2:2,host3:2")
              .with(Mpi.MPICH_5.compile("mpi_failure"), "hang")
              .start()
              .awaitStderr("the last words");
      List<Path> memories = List.of(own.file("host2", "/dev/shm"), own.file("host3", "/dev/shm"));
      assertThat(memories).allSatisfy(memory -> assertThat(memory.toFile().list()).isNotEmpty());

      running.signal("TERM").finish().expect(143);

      assertThat(memories).allSatisfy(memory -> assertThat(memory.toFile().list()).isEmpty());
    }
  }

  private void sayHello(LaunchMode mode, Sandbox sandbox, Path hello) {
    Outcome job = mode.convene(sandbox).with(hello).run().expect(0);

    Cluster.assertHellos(job, LaunchMode.HOST_OF_RANK);
    assertThat(job.notices()).isEmpty();
    cluster.awaitNothingLeft(sandbox);
  }

  private static void assertExchanged(Outcome job) {
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 4 on host1 saw g1 l1 g2 r2 g3 r3; rank 4: not found",
            "rank 1 of 4 on host1 saw g0 l0 g2 r2 g3 r3; rank 4: not found",
            "rank 2 of 4 on host2 saw g0 r0 g1 r1 g3 r3; rank 4: not found",
            "rank 3 of 4 on host3 saw g0 r0 g1 r1 g2 r2; rank 4: not found");
  }
}
