package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Listing a job, attaching to its output and stdin, and sending it signals. */
@Sandboxed
class ControlTest {

  @Test
  void aJobThatHasJustStartedIsFoundByItsPid(Sandbox sandbox) {
    assertThat(sandbox.convene("-n 1").script("convene top --once $PPID").run().expect(0).stdout())
        .contains("1 of 1 rank");
  }

  @Test
  void psListsJobsOfBothKindsAndWhatRanksWaitFor(Sandbox sandbox) {
    assertThat(sandbox.convene("why").run().expect(125).stderr()).contains("you have no job");
    Running alone =
        sandbox
            .convene("-n 2")
            .script("((CONVENE_RANK == 1)) && await go; exec \"$1\"")
            .with(Mpi.OPEN_MPI_5.compile("hello"))
            .start();
    sandbox.convene("pool start p -H localhost:1").run().expect(0);
    for (String id : List.of("p.1", "p.2")) {
      assertThat(sandbox.convene("--pool p --detach -n 1 sleep 600").run().expect(0).lines())
          .containsExactly(id);
    }
    JobIds.job(sandbox);
    assertThat(sandbox.convene("ps --json").run().stdout())
        .contains(
            "{\"jobId\":\""
                + alone.pid()
                + "\",\"state\":\"running\",\"rankCount\":2,\"hostCount\":1,",
            "{\"jobId\":\"p.1\",\"state\":\"running\"",
            "{\"jobId\":\"p.2\",\"state\":\"waiting\"");
    assertThat(sandbox.convene("top").run().expect(125).stderr())
        .contains("say which job: " + alone.pid() + ", p.1, p.2");
    Await.until(
        "rank 0 in a fence",
        () ->
            sandbox
                .convene("ps " + alone.pid())
                .run()
                .expect(0)
                .stdout()
                .matches("(?s).*\n0 .* joined +in a fence\n1 .* started +-\n"));

    assertThat(sandbox.convene("attach p.2 --rank 0").run().expect(125).stderr())
        .contains("p.2 has no ranks yet: it waits for slots");
    assertThat(sandbox.convene("kill 1").run().expect(125).stderr())
        .as("a number is the pid of a launcher, which may have ended")
        .contains("you have no job '1'");
    sandbox.convene("kill p.2").run().expect(0);
    sandbox.touch("go");
    Host.assertHellos(alone.finish(), 2);
    assertThat(sandbox.convene("ps").run().expect(0).stdout())
        .containsPattern("\np.1 +running +1 +1 +\\S+ +sleep 600\n")
        .doesNotContain("p.2", "\n" + alone.pid());
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void attachFollowsSomeRanksFeedsOneAndLeavesWithoutHarm(Sandbox sandbox) {
    Running job =
        Cluster.shared()
            .convene(sandbox, "-H host1:1,host2:1 --stdin all")
            .script(
                "echo up; while read -r line; do echo \"$CONVENE_RANK got $line\"; done; exit 3")
            .start()
            .awaitLines(2);
    JobIds.job(Cluster.shared(), sandbox);
    Running first =
        Cluster.shared().convene(sandbox, "attach --stdin 1 --rank 1 --tag-output").start();
    first.type("one\n").awaitStdout("[1] 1 got one\n");
    job.type("two\n").awaitStdout("0 got two");
    assertThat(first.awaitStdout("two").signal("TERM").finish().expect(143).lines())
        .containsExactly("[1] 1 got one", "[1] 1 got two");

    Running second = Cluster.shared().convene(sandbox, "attach --stdin 0 --json").start();
    second.type("three\n").awaitStdout("\"text\":\"0 got three\\n\"");
    assertThat(job.finish().expect(3).lines())
        .contains("1 got one", "1 got two", "0 got three")
        .doesNotContain("0 got one");
    assertThat(second.finish().expect(3).lines().getLast())
        .startsWith("{\"type\":\"end\",\"status\":3");
  }

  @Test
  void aDetachedJobIsFedOnlyIfItAskedForStdin(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    sandbox.convene("--pool p --detach -n 1 sleep 600").run().expect(0);
    Await.until("its start", () -> !sandbox.processes("sleep").isEmpty());
    assertThat(sandbox.shell("echo x | convene attach p.1 --stdin 0").run().expect(125).stderr())
        .contains("rank 0 has no pipe for stdin");
    sandbox.convene("kill p.1").run().expect(0);
    sandbox.convene("--pool p --detach --stdin 0 -n 1 head -1").run().expect(0);
    Await.until("its start", () -> !sandbox.processes("head").isEmpty());
    assertThat(sandbox.shell("echo x | convene attach p.2 --stdin 0").run().expect(0).lines())
        .containsExactly("x");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void attachWritesAllOutputOfAJobThatHasEndedBeforeItIsRead(Sandbox sandbox) {
    Running job = sandbox.convene("-n 1 --stdin 0").script("echo up; read -r; seq 100000").start();
    JobIds.job(sandbox);
    job.awaitStdout("up");
    Running follower =
        sandbox.shell("echo | convene attach --stdin 0 | { await ended; wc -l; }").start();
    job.awaitStdout("100000").finish().expect(0);
    sandbox.touch("ended");

    assertThat(follower.finish().expect(0).lines()).containsExactly("100000");
  }

  @Test
  void killSignalsJustTheRanksNamed(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 3")
            .script(
                "trap 'echo got $CONVENE_RANK' USR1; echo up; until [ -e go ]; do await go & wait || :; done")
            .start()
            .awaitLines(3);
    Command kill = sandbox.convene("kill " + JobIds.job(sandbox));
    assertThat(kill.with("--rank", 3).run().expect(125).stderr())
        .contains("--rank needs ranks from 0 to 2");
    assertThat(kill.with("--signal", "NOPE").run().expect(125).stderr())
        .contains("--signal needs a signal");
    kill.with("--signal", "sigusr1", "--rank", "0,2").run().expect(0);
    job.awaitLines(5);
    sandbox.touch("go");
    assertThat(job.finish().expect(0).lines())
        .containsExactlyInAnyOrder("up", "up", "up", "got 0", "got 2");
  }

  @Test
  void thePidOfABatchNamesTheWholeBatch(Sandbox sandbox) {
    sandbox.write(
        "job",
        """
        trap 'echo $1 got USR1' USR1
        trap 'echo $1 got TERM; exit' TERM
        echo $1 is up
        while :; do await never & wait; done
        """);
    sandbox.write("jobs", "bash job a\nbash job b\nbash job c\nbash job d\n");
    Running batch = sandbox.convene("batch -H localhost:2 -n 1 --log log jobs").start();
    String pid = String.valueOf(batch.awaitLines(2).pid());
    batch.await("its jobs in ps", () -> sandbox.convene("ps").run().lines().size() > 2);
    assertThat(sandbox.convene("ps --json").run().expect(0).stdout())
        .contains("\"jobId\":\"" + pid + ".1\"", "\"jobId\":\"" + pid + ".2\"")
        .doesNotContain("\"jobId\":\"" + pid + "\"");
    assertThat(sandbox.convene("kill --rank 0 " + pid).run().expect(125).stderr())
        .contains("say which job: " + pid + ".1, " + pid + ".2");

    sandbox.convene("kill " + pid + ".1").run().expect(0);
    batch.awaitStdout("a got TERM").awaitStdout("c is up");
    sandbox.convene("kill --signal USR1 " + pid).run().expect(0);
    batch.awaitStdout("b got USR1").awaitStdout("c got USR1");

    sandbox.convene("kill " + pid).run().expect(0);
    assertThat(batch.finish().expect(143).stdout())
        .contains("b got TERM", "c got TERM")
        .doesNotContain("d is up");
    sandbox.assertNothingLeft();

    sandbox.write("job", "echo $1 is done");
    assertThat(
            sandbox
                .convene("batch -H localhost:2 -n 1 --log log --resume jobs")
                .run()
                .expect(0)
                .stdout())
        .contains("a is done", "b is done", "c is done", "d is done");
  }

  @Test
  void aSuspendedJobIsNotOverlookedWhenNoneIsNamed(Sandbox sandbox) {
    Running suspended = sandbox.convene("-n 1 await go").start();
    Running other = sandbox.convene("-n 1 await go").start();
    JobIds.jobs(sandbox, 2);
    suspended.signal("STOP");
    Running why = sandbox.convene("why " + suspended.pid()).start();
    assertThat(sandbox.convene("kill").run().expect(125).stderr())
        .contains("say which job: " + suspended.pid() + " (no answer), " + other.pid());
    assertThat(why.finish().expect(125).notices())
        .singleElement()
        .asString()
        .contains("does not answer; it may be stopped");
    sandbox.touch("go");
    other.finish().expect(0);
    suspended.signal("CONT").finish().expect(0);
  }

  @Test
  void anotherUserNeitherSeesNorTouchesAJob(Sandbox sandbox) {
    Command stranger = Host.asNobody(sandbox);
    Running job = sandbox.convene("-n 1 await go").start();
    JobIds.job(sandbox);
    assertThat(stranger.with("convene", "ps").run().expect(0).lines()).hasSize(1);
    assertThat(stranger.with("convene", "kill", job.pid()).run().expect(125).stderr())
        .contains("you have no job");
    assertThat(stranger.script("ls \"$TMPDIR\"/convene.*process-*/").run().stderr())
        .contains("Permission denied");
    sandbox.touch("go");
    job.finish().expect(0);
  }
}
