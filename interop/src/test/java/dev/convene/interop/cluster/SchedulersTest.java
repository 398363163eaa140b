package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Jobs of PBS and LSF, whose {@code pbs_tmrsh} and {@code blaunch} are the stand-ins in {@code
 * src/test/sh}. In these jobs, {@code ssh} is refused as by {@code pam_slurm_adopt}.
 */
@Sandboxed
class SchedulersTest {
  private static final String DENIED =
      "Access denied by pam_slurm_adopt: you have no active jobs on this node";

  @ParameterizedTest
  @CsvSource({"pbs, 32", "pbs, 1", "lsf, 32", "lsf, 1"})
  void mpiJobRunsWithNoSsh(String scheduler, int fanOut, Sandbox sandbox) throws IOException {
    Path convene = sandbox.file("it's $here");
    Files.createSymbolicLink(convene, Checkout.INSTALLED.resolve("bin/convene"));

    Outcome job =
        inJob(scheduler, sandbox, "--starter " + scheduler + " --fan-out " + fanOut)
            .with("--remote-convene", convene, Mpi.MPICH_5.compile("hello"))
            .run()
            .expect(0);

    Cluster.assertHellos(job, "host1", "host2", "host2", "host3");
    assertThat(job.stderr()).isEmpty();
    assertThat(sandbox.file("logins")).doesNotExist();
    assertNothingLeft(sandbox);
  }

  @ParameterizedTest
  @CsvSource({"pbs, PBS", "lsf, LSF"})
  void deniedLoginFailsAtOnceAndNamesTheStarter(String scheduler, String title, Sandbox sandbox) {
    Outcome job = inJob(scheduler, sandbox, "-H host2 --start-timeout 1h true").run().expect(125);

    assertThat(job.stderr())
        .contains("cannot start host host2", DENIED)
        .contains("an allocation of " + title + ", where --starter " + scheduler + " needs no ssh")
        .doesNotContain("trying again");
    assertThat(sandbox.file("logins")).hasContent("host2");
  }

  @Test
  void thisHostsFullNameInTheNodeFileIsLocal(Sandbox sandbox) {
    Command convene = inJob("pbs", sandbox, "--starter ssh");
    sandbox.write("nodes", "host1.cluster.test\nhost1.cluster.test\n");

    Outcome job = convene.with(Mpi.MPICH_5.compile("hello")).run().expect(0);

    Cluster.assertHellos(job, "host1", "host1");
    assertThat(sandbox.file("logins")).doesNotExist();
  }

  @Test
  void sshThatGivesNoStdinWorks(Sandbox sandbox) {
    Outcome job =
        Cluster.shared()
            .convene(sandbox, "-H host2,host3 --ssh-args -n")
            .with(Mpi.MPICH_5.compile("hello"))
            .run()
            .expect(0);

    Cluster.assertHellos(job, "host2", "host3");
    assertNothingLeft(sandbox);
  }

  @Test
  void secretIsOnlyInAPrivateFileAndOnlyUntilTheNodeHasAnswered(Sandbox sandbox)
      throws IOException {
    ClusterFixture.shared(sandbox)
        .script("agent", "stat -c %a \"$4\" >mode; cp \"$4\" copy; exec pbs_tmrsh \"$@\"");
    Running running =
        inJob("pbs", sandbox, "-H host2 --starter pbs --ssh-agent ./agent")
            .script(ClusterFixture.WAITS)
            .start()
            .awaitLines(1);

    running.await("removal of the file", () -> startFiles(sandbox).isEmpty());
    assertThat(sandbox.file("mode")).hasContent("600");
    String settings = Files.readString(sandbox.file("copy")).strip();
    byte[] secret = Arrays.copyOfRange(Base64.getDecoder().decode(settings), 1, 33);
    assertThat(Cluster.shared().processes("host2", sandbox, "convene")).hasSize(1);
    for (ProcessHandle process : sandbox.processes()) {
      assertThat(ProcFs.read(process, "cmdline") + ProcFs.read(process, "environ"))
          .doesNotContain(settings, Base64.getEncoder().encodeToString(secret))
          .doesNotContainIgnoringCase(HexFormat.of().formatHex(secret));
    }
    sandbox.touch("go");
    running.finish().expect(0);
  }

  @Test
  void directoryThatIsNotSharedIsNamed(Sandbox sandbox) {
    Outcome job =
        inJob("pbs", sandbox, "-H host2 --starter pbs true")
            .env("CONVENE_SHARED_DIR", "/run")
            .run()
            .expect(125);

    assertThat(job.stderr())
        .contains("cannot start host host2", "the job's error file", "'/run'")
        .contains("CONVENE_SHARED_DIR");
    assertThat(sandbox.file("job.err"))
        .content()
        .contains("on host2: cannot read '/run/.convene-start-", "set CONVENE_SHARED_DIR");
    assertThat(Cluster.shared().file("host1", "/run"))
        .isDirectoryNotContaining("glob:**/.convene-start-*");
  }

  @Test
  void nodesErrorComesBackWithNoStream(Sandbox sandbox) {
    Outcome job = inJob("pbs", sandbox, "-H host2 --starter pbs --ports 22 true").run().expect(125);

    assertThat(job.stderr()).contains("host host2", "cannot listen on any port of --ports");
    assertNothingLeft(sandbox);
  }

  @ParameterizedTest
  @ValueSource(strings = {"pbs", "lsf"})
  void missingConveneIsNamed(String scheduler, Sandbox sandbox) {
    Outcome job =
        inJob(scheduler, sandbox, "--remote-convene /no/convene --starter " + scheduler + " true")
            .run()
            .expect(125);

    assertThat(job.stderr()).contains("there is no Convene at '/no/convene'");
    assertNothingLeft(sandbox);
  }

  @Test
  void interruptOfAStartRemovesItsFile(Sandbox sandbox) {
    ClusterFixture.shared(sandbox).script("agent", "touch called; exec await never");
    Running running = inJob("pbs", sandbox, "--starter pbs --ssh-agent ./agent true").start();
    running.await("the agent", () -> Files.exists(sandbox.file("called")));
    assertThat(startFiles(sandbox)).isNotEmpty();

    running.signal("INT").finish().expect(130);

    assertNothingLeft(sandbox);
  }

  /** Convene on host1, in a job that has one slot there, two on host2 and one on host3. */
  private static Command inJob(String scheduler, Sandbox sandbox, String words) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script("bin/ssh", "echo \"$1\" >>logins; echo '" + DENIED + "' >&2; exit 255");
    Command convene =
        fixture
            .cluster()
            .on("host1", sandbox)
            .script("PATH=$PWD/bin:$PATH exec convene \"$@\"")
            .with((Object[]) words.split(" ", -1));
    return scheduler.equals("lsf")
        ? convene.env("LSB_JOBID", 7).env("LSB_MCPU_HOSTS", "host1 1 host2 2 host3 1")
        : convene
            .env("PBS_ENVIRONMENT", "PBS_BATCH")
            .env("PBS_JOBID", "7.host1")
            .env("PBS_O_WORKDIR", sandbox.directory())
            .env("PBS_NODEFILE", sandbox.write("nodes", "host1\nhost2\nhost2\nhost3\n"));
  }

  private static List<String> startFiles(Sandbox sandbox) {
    return sandbox.command("find", "-name", ".convene-start-*").run().expect(0).lines();
  }

  private static void assertNothingLeft(Sandbox sandbox) {
    assertThat(startFiles(sandbox)).isEmpty();
    Cluster.shared().awaitNothingLeft(sandbox);
  }
}
