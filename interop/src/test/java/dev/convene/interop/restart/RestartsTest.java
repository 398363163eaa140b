package dev.convene.interop.restart;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --max-restarts} and {@code --spare-hosts}, as a user meets them. */
@Sandboxed
class RestartsTest {
  @Test
  void eachCauseIsToldAndTheStatusIsTheLastOnes(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1 --max-restarts 2 --torch-env --json")
            .script(
                """
                echo $TORCHELASTIC_RESTART_COUNT/$TORCHELASTIC_MAX_RESTARTS $TORCHELASTIC_RUN_ID >>seen
                echo bad $CONVENE_RESTART >&2
                exit $((3 + CONVENE_RESTART))
                """)
            .run()
            .expect(5);

    assertThat(job.stderr())
        .containsSubsequence(
            "code 3", "| bad 0", "restart 1 of 2", "code 4", "| bad 1", "restart 2 of 2", "code 5");
    assertThat(job.stdout())
        .containsSubsequence(
            "\"restart\",\"status\":3", "\"restart\",\"status\":4", "\"end\",\"status\":5");
    assertThat(sandbox.shell("cut -d' ' -f1 seen; cut -d' ' -f2 seen | uniq | wc -l").run().lines())
        .containsExactly("0/2", "1/2", "2/2", "1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachAttemptReadsAFileAnewAndAddsToTheOutputFiles(boolean pooled, Sandbox sandbox) {
    sandbox.write("input", "skipped\na\nb\n");
    String job =
        "{ read -r _; convene %s -n 1 --max-restarts 2 --outfile-pattern out bash -c '%s'; } <input"
            .formatted(
                pooled ? "--pool default" : "",
                "test -f /dev/stdin || "
                    + pooled
                    + " && echo $CONVENE_RESTART $(cat); ((CONVENE_RESTART == 2))");
    String script = pooled ? "convene pool start -q; " + job + "; convene pool stop -q" : job;

    assertThat(sandbox.shell(script + "; cat out").run().expect(0).lines())
        .containsExactly("0 a b", "1 a b", "2 a b");
  }

  @Test
  void aProcessThatLeftItsGroupIsGoneBeforeTheRestart(Sandbox sandbox) {
    String rank =
        """
        ((CONVENE_RESTART)) && exec flock --nonblock lock echo free
        timeout 60 flock lock bash -c 'touch locked; exec sleep 60' &
        await locked; false
        """;

    Outcome job = sandbox.convene("-n 1 --max-restarts 1").script(rank).run().expect(0);

    assertThat(job.lines()).containsExactly("free");
    assertThat(job.stderr()).contains("had left their rank's process group");
  }

  @Test
  void aPipeIsNotReadAgainAndTheUserIsToldSo(Sandbox sandbox) {
    Outcome job =
        sandbox
            .shell("echo a | convene -n 1 --max-restarts 2 bash -c 'cat; false'")
            .run()
            .expect(1);

    assertThat(job.lines()).containsExactly("a");
    assertThat(job.stderr()).containsOnlyOnce("stdin is a pipe");
  }

  @Test
  void psAndAttachKnowEveryAttemptByOneIdAndKillEndsThemAll(Sandbox sandbox) {
    sandbox.convene("pool start p -q").run().expect(0);
    String rank = "until test -e go; do echo $CONVENE_RESTART; sleep 0.05; done; rm go; false";
    sandbox.convene("--pool p --detach -n 1 --max-restarts 9").script(rank).run().expect(0);
    Running attach = sandbox.convene("attach p.1").start().awaitStdout("0\n");

    sandbox.touch("go");

    attach.awaitStdout("1\n");
    assertThat(sandbox.convene("ps p.1").run().expect(0).stdout()).contains("started");
    sandbox.convene("kill p.1").run().expect(0);
    assertThat(attach.finish().expect(143).lines()).containsOnly("0", "1");
    sandbox.convene("pool stop p -q").run().expect(0);
  }

  @ParameterizedTest
  @CsvSource({"TERM, 143", "USR1, 138"})
  void theUsersSignalIsNotFollowedByARestart(String signal, int status, Sandbox sandbox) {
    Running job =
        sandbox.convene("-n 2 --max-restarts 5").script("echo up; exec sleep 600").start();

    assertThat(job.awaitLines(2).signal(signal).finish().expect(status).lines()).hasSize(2);
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"TERM", "USR1"})
  void norIsSlurms(String signal, Sandbox sandbox) {
    Outcome job =
        Cluster.shared()
            .on("host1", sandbox, "salloc", "-Q", "-N2", "-n2", "convene", "--max-restarts", 5)
            .script(
                """
                trap 'exit 199' USR1; echo up; touch up.$CONVENE_RANK
                ((CONVENE_RANK)) || { await up.1; scancel --signal=$1 $SLURM_JOB_ID; }
                for _ in 1 2 3; do sleep 200 & wait; done
                """)
            .with(signal)
            .run();

    assertThat(job.lines()).as("%s", job).containsExactly("up", "up");
    assertThat(job.status()).isGreaterThan(128);
  }

  @Test
  void aSpareReplacesTheHostOnWhichTwoAttemptsFailed(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Command convene =
        cluster.convene(sandbox, "-H host1:1,host2:2,host3:2 --max-restarts 2 --spare-hosts 1");

    Outcome job =
        convene
            .script("test $HOSTNAME != host2 && echo $CONVENE_RESTART $CONVENE_SIZE $HOSTNAME")
            .run()
            .expect(0);

    assertThat(job.lines())
        .filteredOn(line -> line.startsWith("2") || line.endsWith("host3"))
        .containsExactlyInAnyOrder("2 3 host1", "2 3 host3", "2 3 host3");
    cluster.awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @Tag("long")
  @ValueSource(
      strings = {"convene -H host1:1,host2:1,host3:1", "salloc -Q -N3 --ntasks-per-node=1 convene"})
  void aSpareThatCannotStartDoesNotFailTheJob(String launch, Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Path remote =
        sandbox.writeProgram(
            "remote",
            "#!/bin/bash\n[[ $HOSTNAME != host3 ]] && exec "
                + Checkout.INSTALLED
                + "/bin/convene \"$@\"");

    Outcome job =
        cluster
            .on("host1", sandbox, (Object[]) launch.split(" ", -1))
            .with("--max-restarts=1", "--spare-hosts=1", "--remote-convene", remote)
            .with(Mpi.OPEN_MPI_5.compile("hello"))
            .run()
            .expect(0);

    Cluster.assertHellos(job, "host1", "host2");
    assertThat(job.stderr()).contains("cannot start host host3", "goes on without this spare host");
    cluster.awaitNothingLeft(sandbox);
  }
}
