package dev.convene.interop.stalls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A lease stalls an exec, a FIFO an open or a write, and a FUSE mount with no server every call.
 */
@Sandboxed
class StalledFilesTest {
  /** A script after which every call under the directory's {@code hung} waits for ever. */
  private static String hang(String directory) {
    return """
      mkdir -p %1$s/hung
      exec 9<>/dev/fuse
      mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 hung %1$s/hung
      """
        .formatted(directory);
  }

  private static Running lease(Sandbox sandbox, String program) {
    sandbox.command("cp", "/bin/hostname", program).run().expect(0);
    return sandbox.command(Programs.c("lease", List.of()), program).start().awaitStdout("held");
  }

  private static Outcome end(Running job, String how) {
    return (how.equals("timeout") ? job : job.signal(how)).finish();
  }

  private static String limit(String how) {
    return "--stall-after 200ms --timeout " + (how.equals("timeout") ? "5s " : "80s ");
  }

  @ParameterizedTest
  @CsvSource({
    "HERE, INT, 130",
    "HERE, TERM, 143",
    "HERE, timeout, 124",
    "REMOTE, INT, 130",
    "REMOTE, TERM, 143",
    "REMOTE, timeout, 124"
  })
  void aStalledExecIsNamedAndTheJobCanBeEnded(
      Where where, String how, int status, Sandbox sandbox) {
    Running lease = lease(sandbox, "app");
    Running job = where.convene(sandbox, limit(how) + where.hosts(1) + " ./app").start();

    job.awaitStderr(
        "rank 0 has waited 0.2 s on %s for the exec of '%s/./app'"
            .formatted(where.host(), sandbox.directory()));

    assertThat(end(job, how).expect(status).stdout()).isEmpty();
    lease.finish().expect(0);
    where.awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @EnumSource
  void stalledExecsHoldUpNoOtherJobAndGoOnAfterwards(Where where, Sandbox sandbox) {
    where.convene(sandbox, "pool start p " + where.hosts(13)).run().expect(0);
    Running lease = lease(sandbox, "app");
    Running stalled =
        where
            .convene(sandbox, "--pool p --stall-after 200ms -n 12 ./app")
            .start()
            .awaitStderr("ranks 0-7 have waited");

    Outcome other = where.convene(sandbox, "--pool p -n 1 hostname").run().expect(0);

    assertThat(other.lines()).containsExactly(where.host());
    assertThat(stalled.stdout()).isEmpty();
    lease.finish().expect(0);
    assertThat(stalled.finish().expect(0).lines()).hasSize(12).containsOnly(where.host());
    where.convene(sandbox, "pool stop p").run().expect(0);
    where.awaitNothingLeft(sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "HERE, timeout, 124, --path DIR/hung hostname, hung/hostname",
    "REMOTE, INT, 130, --path DIR/hung hostname, hung/hostname",
    "HERE, TERM, 143, -x HOME=DIR/hung hostname, hung/.openmpi/mca-params.conf",
    "REMOTE, timeout, 124, -x HOME=DIR/hung hostname, hung/.openmpi/mca-params.conf"
  })
  void aHungMountIsNamedAndTheJobCanBeEnded(
      Where where, String how, int status, String job, String path, Sandbox sandbox) {
    assumeTrue(Files.isWritable(Path.of("/dev/fuse")), "there is no /dev/fuse");
    String directory = sandbox.directory().toString();
    String words = limit(how) + where.hosts(1) + " " + job.replace("DIR", directory);
    Running running = where.conveneAfter(sandbox, hang(directory), words).start();

    running.awaitStderr(
        "Convene on %s has waited 0.2 s for '%s/%s'".formatted(where.host(), directory, path));

    assertThat(end(running, how).expect(status).stderr())
        .contains("stopped waiting for '" + directory + "/" + path);
    where.awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @CsvSource({"HERE, INT, 130", "HERE, timeout, 124", "REMOTE, TERM, 143"})
  void anOutputFileThatDoesNotOpenIsNamedWithWhatWasDropped(
      Where where, String how, int status, Sandbox sandbox) {
    sandbox.shell("mkdir -p out/1/rank.0; mkfifo out/1/rank.0/stdout").run().expect(0);
    Running job =
        where
            .convene(
                sandbox, limit(how) + where.hosts(1) + " --grace 1 --output-filename out hostname")
            .start();

    job.awaitStdout(where.host()).awaitStderr("out/1/rank.0/stdout'; its file system may hang");

    assertThat(end(job, how).expect(status).notices().getLast())
        .contains("stopped waiting for '", "out/1/rank.0/stdout'")
        .endsWith(
            "dropped " + (where.host().length() + 1) + " bytes of output for the job's files");
    where.awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @EnumSource
  void anOutputFileWhoseWriteStallsIsNamedAndLosesNothingIfItComesBack(
      Where where, Sandbox sandbox) {
    sandbox.command("mkfifo", "out").run().expect(0);
    Running reader = sandbox.shell("exec <out; await go; wc -l").start();
    Running job =
        where
            .convene(
                sandbox,
                "--stall-after 500ms " + where.hosts(1) + " -outfile-pattern out seq 500000")
            .start();

    job.awaitStderr("has waited 0.5 s to write to '");
    sandbox.touch("go");

    job.finish().expect(0);
    assertThat(reader.finish().expect(0).lines()).containsExactly("500000");
  }

  @Test
  void aTimeoutEndsAJobThatHasPassedButCannotMakeItsFile(Sandbox sandbox) {
    sandbox.command("mkfifo", "out").run().expect(0);

    Outcome job = sandbox.convene("--timeout 3s -n 1 -outfile-pattern out true").run().expect(124);

    assertThat(job.stderr()).contains("ran out of time", "stopped waiting for '");
  }

  @Test
  void aStalledFileOfOneJobOfABatchHoldsUpNoOther(Sandbox sandbox) {
    sandbox.command("mkfifo", "fifo").run().expect(0);
    sandbox.write("jobs", "-outfile-pattern fifo echo one\n-outfile-pattern file echo two\n");
    Running batch =
        sandbox.convene("batch -H localhost:2 -n 1 --stall-after 200ms --log log jobs").start();

    batch
        .awaitStderr("fifo'; its file system may hang")
        .await("an entry", () -> sandbox.file("log").toFile().length() > 0);

    assertThat(batch.signal("TERM").finish().expect(143).stderr())
        .contains("1 passed", "dropped 4 bytes");
    assertThat(sandbox.file("file")).hasContent("two");
  }

  @Test
  void aBatchWhoseLogStallsSaysSoAndCanBeEnded(Sandbox sandbox) {
    sandbox.command("mkfifo", "log").run().expect(0);
    sandbox.write("jobs", ("true " + "x".repeat(30_000) + "\n").repeat(10));
    Running batch = sandbox.convene("batch -n 1 --stall-after 200ms --log log jobs").start();

    batch.awaitStderr("log'; its file system may hang");

    assertThat(batch.signal("INT").finish().expect(130).stderr())
        .contains("which lacks the last jobs");
    sandbox.assertNothingLeft();
  }

  @Test
  void aTraceFileThatStallsIsNamedAndASignalEndsTheWait(Sandbox sandbox) {
    Running job =
        Where.REMOTE
            .convene(
                sandbox,
                "--stall-after 200ms -H host2:1 --trace traces mkfifo traces/logs/host2.clock")
            .start();

    job.awaitStderr("traces/logs/host2.clock', to write it");

    assertThat(job.signal("TERM").finish().expect(143).stderr())
        .contains("not all files came from host2");
    Where.REMOTE.awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @EnumSource
  void verboseShowsTheLongestTurn(Where where, Sandbox sandbox) {
    Outcome job = where.convene(sandbox, "--verbose " + where.hosts(1) + " true").run().expect(0);

    assertThat(job.notices().getLast())
        .matches("convene: the event loop's longest turn took \\d+ ms, on " + where.host());
  }

  @ParameterizedTest
  @CsvSource({"timeout, 124", "INT, 130"})
  void aTraceFolderThatStallsTheReportIsNamedAndGivenUp(String how, int status, Sandbox sandbox) {
    Running job =
        sandbox
            .convene(limit(how) + "-n 1 --trace traces")
            .script(
                "cd traces/logs; rm job.properties; mkfifo job.properties; echo up; exec sleep 85")
            .start()
            .awaitStdout("up");

    assertThat(end(job, how).expect(status).stderr())
        .contains(
            "has waited 0.2 s for 'traces', to write the report", "stopped waiting for 'traces'");
  }

  @Test
  void aLeasedParameterFileIsWaitedForAndNotSkipped(Sandbox sandbox) {
    String file = ".openmpi/mca-params.conf";
    sandbox.write(file, "pml = ucx\n");
    Running lease =
        sandbox.command(Programs.c("lease", List.of()), file).start().awaitStdout("held");
    Running job =
        sandbox
            .convene("--stall-after 200ms -n 1 -x HOME=" + sandbox.directory())
            .script("echo pml=$OMPI_MCA_pml")
            .start();

    job.awaitStderr(file + "', to start the job");
    lease.finish().expect(0);

    assertThat(job.finish().expect(0).lines()).containsExactly("pml=");
  }
}
