package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranks that {@code --hold} pauses, and a real gdb. */
@Sandboxed
class DebuggerTest {
  private static String pid(Running job, int rank) {
    Matcher held =
        Pattern.compile("rank " + rank + " on \\S+, pid (\\d+), is held .*: gdb -p \\1\n")
            .matcher(job.stderr());
    assertThat(held.find()).as(job.stderr()).isTrue();
    return held.group(1);
  }

  @Test
  void aRankIsHeldInItsOwnProgramBeforeItsConstructors(Sandbox sandbox) {
    sandbox.touch("go");
    Running job =
        sandbox
            .convene("-n 2 --hold exec")
            .with(Programs.c("memory_hog", List.of()))
            .start()
            .awaitStderr("rank 1 on")
            .awaitStderr("convene release");
    Await.until(
        "two stopped ranks",
        () -> sandbox.processes("memory_hog").stream().filter(ProcFs::isStopped).count() == 2);
    assertThat(sandbox.convene("ps " + job.pid()).run().expect(0).stdout())
        .containsPattern("1 .* " + pid(job, 1) + " +held");
    assertThat(job.stdout()).isEmpty();
    sandbox.convene("release " + job.pid()).run().expect(0);
    assertThat(job.finish().expect(0).lines())
        .containsExactlyInAnyOrder(
            "constructor", "constructor", "ready " + pid(job, 0), "ready " + pid(job, 1));
  }

  @Test
  void aRankThatSomebodyContinuesIsNoLongerHeld(Sandbox sandbox) {
    // With no #! line, which a shell would run in its own process.
    sandbox.writeProgram("plain", "echo running\nawait go\n");
    Running job =
        sandbox
            .convene("-n 2 --hold exec ./plain")
            .start()
            .awaitStderr("rank 1 on")
            .awaitStderr("convene release");
    sandbox.shell("kill -CONT " + pid(job, 0)).run().expect(0);
    job.awaitLines(1);
    assertThat(sandbox.convene("ps " + job.pid()).run().expect(0).stdout())
        .containsPattern("\n0 .* started .*\n1 .* held ");
    sandbox.convene("release " + job.pid()).run().expect(0);
    sandbox.touch("go");
    assertThat(job.finish().expect(0).lines()).containsExactly("running", "running");
  }

  @ParameterizedTest
  @CsvSource({"OPEN_MPI_5, init", "MPICH_5, init", "MPICH_5, exec"})
  void gdbStopsARankAtABreakpointAndLetsItFinish(Mpi mpi, String where, Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 2 --stall-after 0.2 --hold " + where)
            .with(mpi.compile("hello"))
            .start()
            .awaitStderr("rank 0 on")
            .awaitStderr("rank 1 on")
            .awaitStderr("convene release");
    Running gdb =
        sandbox
            .command(
                Peers.debian("/usr/bin/gdb"),
                "-batch",
                "-nx",
                "-p",
                pid(job, 1),
                "-ex",
                "handle SIGSTOP SIGCONT nostop noprint",
                "-ex",
                "set breakpoint pending on")
            .with(
                "-ex",
                "break PMPI_Comm_size",
                "-ex",
                "break MPI_Comm_size",
                "-ex",
                "shell touch attached; await released",
                "-ex",
                "continue",
                "-ex",
                "bt",
                "-ex",
                "delete",
                "-ex",
                "continue")
            .start()
            .await("its breakpoint", () -> Files.exists(sandbox.file("attached")));
    assertThat(job.stderr()).as("a held job is no stall").doesNotContain("waited");
    sandbox.convene("release " + job.pid()).run().expect(0);
    sandbox.touch("released");
    assertThat(gdb.finish().stdout())
        .containsPattern("Breakpoint [12]")
        .containsPattern("in main .*hello.c:\\d+")
        .contains("exited normally");
    Host.assertHellos(job.finish(), 2);
  }
}
