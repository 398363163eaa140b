package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Jobs run with only the system calls of Linux 3.10. A seccomp filter stands in for that kernel.
 */
@Sandboxed
class OldKernelTest {
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5", "MPICH_5"})
  void mpiJobsRun(Mpi mpi, Sandbox sandbox) {
    Host.assertHellos(convene(sandbox).with("-n", 4, mpi.compile("hello")).run().expect(0), 4);
    sandbox.assertNothingLeft();
  }

  /** A JVM's socket is in the kernel's IPv6 table. */
  @Test
  void jvmRanksAreServed(Sandbox sandbox) {
    Outcome job =
        convene(sandbox).with("-n", 2, Checkout.ROOT.resolve("examples/Exchange.java")).run();

    assertThat(job.expect(0).lines())
        .hasSize(2)
        .allMatch(line -> line.contains("of 2 on " + Host.NAME));
  }

  @Test
  void aFailureIsSeenAndRanksHaveOnlyTheirStreams(Sandbox sandbox) {
    Outcome job =
        convene(sandbox)
            .with("-n", 20, "--pty")
            .script("((CONVENE_RANK == 19)) || exec sleep 600; ls -1 /proc/$$/fd; exit 3")
            .run();

    assertThat(job.expect(3).lines()).containsExactly("0", "1", "2");
    assertThat(job.stderr()).contains(Host.rank(19) + " exited with code 3");
    sandbox.assertNothingLeft();
  }

  @Test
  void anotherUserIsRefused(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can act as another user");
    String ask =
        "exec 3<>/dev/tcp/${PMI_PORT/://}; echo cmd=initack pmiid=$PMI_ID >&3; read -r answer <&3; echo \"[$answer]\"";

    Outcome job =
        convene(sandbox)
            .with("-n", 1)
            .script(
                "bash -c \"$1\"; setpriv --reuid=65534 --clear-groups --regid=65534 bash -c \"$1\"; exit 0")
            .with(ask)
            .run();

    assertThat(job.expect(0).lines()).containsExactly("[cmd=initack]", "[]");
    assertThat(job.stderr()).contains("refused a connection from user 65534");
  }

  @Test
  void sigkillLeavesNoRank(Sandbox sandbox) {
    Running job = convene(sandbox).with("-n", 200, "sleep", 600).start();
    job.await("a rank", () -> !sandbox.processes("sleep").isEmpty());

    job.signal("KILL").finish().expect(137);

    sandbox.awaitNoProcess();
  }

  private static Command convene(Sandbox sandbox) {
    return sandbox.command(Programs.c("old_kernel", List.of()), "convene");
  }
}
