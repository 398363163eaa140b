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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code convene why}, which shows where a job hangs. */
@Sandboxed
class WhyTest {
  private static List<String> missed(String odd, String rest) {
    return List.of(
        "rank 1 is in sleep, from main at missed.c:14 (on " + odd + ")",
        "ranks 0,2-3 are in MPI_Barrier, from main at missed.c:16 (on " + rest + ")");
  }

  /** Retries, since a rank may not yet have reached the place where it hangs. */
  static void awaitAnswer(Command why, Predicate<List<String>> right) {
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
    awaitAnswer(sandbox.convene("why " + job.pid()), missed(Host.NAME, Host.NAME)::equals);
    assertThat(sandbox.convene("why --json " + job.pid()).run().expect(0).stdout())
        .contains(
            "\"ranks\":[0,2,3]",
            "\"call\":\"MPI_Barrier\",\"callers\":[\"missed.c:16\"]",
            "\"frames\":[{\"function\":\"main\",\"file\":\"missed.c\",\"line\":16,")
        .doesNotContain("\"stacks\"");
    assertThat(sandbox.processes("missed")).hasSize(4).noneMatch(ProcFs::isStopped);
    sandbox.convene("kill " + job.pid()).run().expect(0);
    job.finish().expect(143);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_5"})
  void theFramesOfTracingAreFoldedAway(Mpi mpi, Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Running job =
        sandbox.convene("-n 4 --trace t").with(mpi.compile("missed")).start().awaitLines(4);
    awaitAnswer(sandbox.convene("why " + job.pid()), missed(Host.NAME, Host.NAME)::equals);
    assertThat(job.signal("TERM").finish().expect(143).stderr())
        .contains("ranks 0,2-3 were in MPI_Barrier");
  }

  @Test
  @Tag("long")
  void acrossHostsAStoppedRankAndAFrozenHostAreNamed(Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Cluster cluster = Cluster.shared();
    Running job =
        cluster
            .convene(sandbox, "-H host1:1,host2:3 --host-timeout 600")
            .with(Mpi.MPICH_5.compile("missed"))
            .start()
            .awaitLines(4);
    awaitAnswer(cluster.convene(sandbox, "why"), missed("host2", "host1, host2")::equals);

    cluster.convene(sandbox, "kill --signal STOP").run().expect(0);
    awaitAnswer(
        cluster.convene(sandbox, "why"),
        lines ->
            lines.contains(
                "rank 1 is in sleep, from main at missed.c:14, stopped by a signal or a debugger (on host2)"));

    String id = JobIds.job(cluster, sandbox);
    long node = cluster.processes("host2", sandbox, "convene").getFirst().pid();
    sandbox.shell("kill -STOP " + node).run().expect(0);
    Outcome listed = cluster.convene(sandbox, "ps " + id).run();
    sandbox.shell("kill -CONT " + node).run().expect(0);
    assertThat(listed.expect(0).stderr()).contains("host2 does not answer");
    assertThat(listed.stdout())
        .containsPattern("\n0 +host1 +\\d+ +stopped .*\n1 +host2 +- +unknown");
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void withNoPySpyPythonRanksAreNotToldApartByTheInterpretersFrames(Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Running job =
        sandbox
            .convene("-n 3")
            .env("PATH", Checkout.INSTALLED.resolve("bin") + ":/usr/bin:/bin")
            .with(
                Mpi.MPICH_5.tool("python"),
                "-uc",
                """
  import time
  from mpi4py import MPI
  world = MPI.COMM_WORLD
  print()
  if world.rank == 1: time.sleep(600)
  if world.rank == 2: list(map(lambda _: world.Barrier(), [0]))
  world.Barrier()
  """)
            .start()
            .awaitLines(3);
    awaitAnswer(
        sandbox.convene("why " + job.pid()),
        List.of(
                "rank 1 is in clock_nanosleep (on " + Host.NAME + ")",
                "ranks 0,2 are in MPI_Barrier (on " + Host.NAME + ")",
                "no Python lines: py-spy is not on PATH; install it, as by 'pip install py-spy'")
            ::equals);
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void anInlinedFunctionHasItsOwnNameAndLine(Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Running job =
        sandbox.convene("-n 2").with(Programs.c("inlined", List.of("-O2"))).start().awaitLines(2);
    awaitAnswer(
        sandbox.convene("why " + job.pid()),
        List.of(
                "ranks 0-1 are in sleep, from rest at inlined.c:6 < main at inlined.c:12 (on "
                    + Host.NAME
                    + ")")
            ::equals);
    job.signal("TERM").finish().expect(143);
  }

  @Test
  @Tag("long")
  void underValgrindItNamesAVgdbCommandThatWorks(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 1")
            .with(Peers.debian("/usr/bin/valgrind"), "-q", Programs.c("inlined", List.of("-O2")))
            .start()
            .awaitLines(1);
    assertThat(sandbox.convene("why " + job.pid()).run().expect(0).stdout())
        .contains("no stack: the rank runs under valgrind; 'vgdb --pid=PID v.info scheduler'")
        .doesNotContain("0x");
    String pid =
        sandbox.convene("ps " + job.pid()).run().expect(0).lines().getLast().split(" +", -1)[2];
    assertThat(
            sandbox.command("vgdb", "--pid=" + pid, "v.info", "scheduler").run().expect(0).stdout())
        .contains("main (inlined.c:");
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void aTimeoutSaysTheSameAcrossHosts(Sandbox sandbox) {
    Peers.debian("/usr/bin/eu-stack");
    Outcome job =
        Cluster.shared()
            .convene(sandbox, "-H host1:1,host2:3 --timeout 12")
            .with(Mpi.OPEN_MPI_4.compile("missed"))
            .run()
            .expect(124);
    assertThat(job.notices())
        .map(line -> line.substring("convene:".length()).strip())
        .containsSequence(missed("host2", "host1, host2"));
  }

  @Test
  void jvmRanksOnTwoHosts(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    // Unlike real hosts these share /tmp, where the attach files are named only by pid.
    cluster
        .on("host1", sandbox)
        .script("ssh host2 \"echo $((($$ + 10000) % 30000)) >/proc/sys/kernel/ns_last_pid\"")
        .run()
        .expect(0);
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
                        "rank 1 is in Thread.sleep, from MissedBarrier.main at MissedBarrier.java:\\d+ \\(on host2\\)")
                && lines
                    .getLast()
                    .matches(
                        "ranks 0,2 are in \\w+.barrier, from MissedBarrier.main at MissedBarrier.java:\\d+.* \\(on host1, host2\\)"));
    assertThat(job.signal("TERM").finish().expect(143).lines())
        .as("no thread dump in the output")
        .hasSize(3);
  }

  @Test
  void ranksThatAStopWouldHarmAreNotStopped(Sandbox sandbox) {
    Path program = Programs.c("syscall_wait", List.of());
    Running job =
        sandbox
            .convene("-n 1")
            .with(program, ":", "-n", 1, program, "uninterruptible")
            .start()
            .awaitLines(2);
    Await.until(
        "their waits",
        () ->
            sandbox.processes("syscall_wait").stream()
                    .filter(
                        rank ->
                            ProcFs.read(rank, "wchan").contains("poll")
                                || ProcFs.field(rank, "status", "State").startsWith("D"))
                    .count()
                == 2);
    awaitAnswer(
        sandbox.convene("why " + job.pid()),
        lines ->
            lines.containsAll(
                List.of(
                    "no stack: the rank is in a system call that would fail if it were stopped",
                    "no stack: the rank waits in the kernel, as for a file system, and cannot be stopped there")));
    sandbox.touch("go");
    Await.until("the end of rank 1", () -> sandbox.processes("syscall_wait").size() == 1);
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void aJvmThatWouldDieOfTheSignalOrPrintItsThreadsIsNotSentIt(Sandbox sandbox) {
    sandbox.write("my arguments", "-XX:Flags=flags");
    sandbox.write("flags", "+DisableAttachMechanism");
    Running job =
        sandbox
            .convene("-n 4")
            .script(
                """
  options=('-Xrs -XX:+DisableAttachMechanism' '"@my arguments"' -Xss1m -Xrs)
  JDK_JAVA_OPTIONS=${options[CONVENE_RANK]} exec "$@"
  """)
            .with(Programs.java(MissedBarrier.class.getName()))
            .start()
            .awaitLines(4);
    // Two run at once, since a second SIGQUIT would make a JVM print a thread dump.
    Command asking = sandbox.convene("why --json " + JobIds.job(sandbox));
    Running rival = asking.start();
    for (Outcome why : List.of(asking.run(), rival.finish())) {
      assertThat(why.expect(0).stdout())
          .containsPattern("\"ranks\":\\[0][^}]*does not catch SIGQUIT")
          .containsPattern("\"ranks\":\\[1][^}]*started with -XX:\\+DisableAttachMechanism")
          .containsPattern("\"ranks\":\\[2[^}]*MissedBarrier.java")
          .containsPattern("3],\"hosts\"[^}]*MissedBarrier.java");
    }
    assertThat(job.signal("TERM").finish().expect(143).lines()).hasSize(4);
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
    awaitAnswer(sandbox.convene("why " + job.pid()), missed(Host.NAME, Host.NAME)::equals);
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
        sandbox.convene("why " + job.pid()),
        lines ->
            lines.size() == 2
                && lines.getFirst().startsWith("ranks 0-1 are sleeping")
                && lines
                    .getLast()
                    .equals("no stack: neither elfutils' eu-stack nor gdb is installed"));
    job.signal("TERM").finish().expect(143);
  }
}
