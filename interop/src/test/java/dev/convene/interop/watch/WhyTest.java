package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Where a job hangs. */
@Sandboxed
class WhyTest {
  private static List<String> missed(String odd, String rest) {
    return List.of(
        "rank 1 is in sleep, from missed.c:14 (on " + odd + ")",
        "ranks 0,2-3 are in MPI_Barrier, from missed.c:16 (on " + rest + ")");
  }

  /** A rank may still be on its way from its last line of output to where it hangs. */
  private static void awaitAnswer(Command why, Predicate<List<String>> right) {
    Outcome[] last = new Outcome[1];
    Await.until(
        () -> "the right answer, in place of " + last[0],
        () -> {
          last[0] = why.run();
          return right.test(last[0].lines());
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5", "MPICH_5"})
  void theOddRankComesFirstEvenUnderAWrapperAndTheJobGoesOn(Mpi mpi, Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Running job =
        sandbox
            .convene("-n 4")
            .script("\"$1\" | tee log.$CONVENE_RANK")
            .with(mpi.compile("missed"))
            .start()
            .awaitLines(4);
    awaitAnswer(sandbox.convene("why"), missed(Host.NAME, Host.NAME)::equals);
    assertThat(sandbox.convene("why --json " + job.pid()).run().expect(0).stdout())
        .contains("\"ranks\":[0,2,3]", "\"call\":\"MPI_Barrier\",\"callers\":[\"missed.c:16\"]");
    assertThat(sandbox.processes("missed")).hasSize(4).noneMatch(ProcFs::isStopped);
    sandbox.convene("kill").run().expect(0);
    job.finish().expect(143);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_5"})
  void aTimeoutSaysTheSameAcrossHosts(Mpi mpi, Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Outcome job =
        Cluster.shared()
            .convene(sandbox, "-H host1:1,host2:3 --timeout 12")
            .with(mpi.compile("missed"))
            .run()
            .expect(124);
    assertThat(job.notices())
        .map(line -> line.substring("convene:".length()).strip())
        .containsSequence(missed("host2", "host1, host2"));
  }

  @Test
  void jvmRanksOnTwoHosts(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Running job =
        cluster
            .convene(sandbox, "-H host1:1,host2:2")
            .with(Programs.jar(MissedBarrier.class))
            .start()
            .awaitLines(3);
    awaitAnswer(
        cluster.convene(sandbox, "why"),
        lines ->
            lines.size() == 2
                && lines
                    .getFirst()
                    .matches(
                        "rank 1 is in Thread.sleep, from MissedBarrier.java:\\d+ \\(on host2\\)")
                && lines
                    .getLast()
                    .matches(
                        "ranks 0,2 are in \\w+.barrier, from MissedBarrier.java:\\d+.* \\(on host1, host2\\)"));
    assertThat(job.signal("TERM").finish().expect(143).lines())
        .as("no thread dump in the output")
        .hasSize(3);
  }

  @Test
  void aRankWhoseCallWouldFailIsNotStopped(Sandbox sandbox) {
    Running job =
        sandbox.convene("-n 1").with(Programs.c("fragile", List.of())).start().awaitLines(1);
    Await.until(
        "its wait",
        () -> ProcFs.read(sandbox.processes("fragile").getFirst(), "wchan").contains("poll"));
    awaitAnswer(
        sandbox.convene("why " + job.pid()),
        lines ->
            lines.contains(
                "no stack: the rank is in a system call that would fail if it were stopped"));
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void aJvmThatWouldDieOfTheSignalIsNotSentIt(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 2 -x JDK_JAVA_OPTIONS=-Xrs")
            .with(Programs.jar(MissedBarrier.class))
            .start()
            .awaitLines(2);
    sandbox.convene("why").run().expect(0);
    assertThat(sandbox.convene("ps " + job.pid()).run().expect(0).stdout())
        .doesNotContain("ended")
        .contains("joined");
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void gdbStandsInForElfutilsAndWithNeitherItSaysWhatIsKnown(Sandbox sandbox) throws IOException {
    Path convene = Checkout.INSTALLED.resolve("bin/convene");
    Files.createSymbolicLink(
        Files.createDirectory(sandbox.file("gdb-only")).resolve("gdb"),
        Peers.debian("/usr/bin/gdb"));
    Running job =
        sandbox
            .command(
                "env",
                "PATH=" + sandbox.file("gdb-only"),
                convene,
                "-n",
                4,
                Mpi.MPICH_5.compile("missed"))
            .start()
            .awaitLines(4);
    awaitAnswer(sandbox.convene("why"), missed(Host.NAME, Host.NAME)::equals);
    job.signal("TERM").finish().expect(143);

    job =
        sandbox
            .command(
                "env",
                "PATH=/nowhere",
                convene,
                "-n",
                2,
                "/bin/sh",
                "-c",
                "echo; exec /bin/sleep 600")
            .start()
            .awaitLines(2);
    awaitAnswer(
        sandbox.convene("why"),
        lines ->
            lines.size() == 2
                && lines.getFirst().startsWith("ranks 0-1 are sleeping")
                && lines
                    .getLast()
                    .equals("no stack: neither elfutils' eu-stack nor gdb is installed"));
    job.signal("TERM").finish().expect(143);
  }
}
