package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job that is paused for longer than the host timeout must not be reported as a lost host. */
@Sandboxed
class PausedJobTest {
  private static final String CHAIN =
      "-H host2:1,host3:1 --fan-out 1 " + ClusterFixture.HOST_TIMEOUT;

  @Test
  void ctrlZStopsTheRanksOfEveryHost(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    // Linux stops a process by SIGTSTP only under a shell with job control.
    Running running =
        fixture
            .cluster()
            .on("host1", sandbox)
            .script("set -m; convene " + CHAIN + " \"$@\" & set +m; wait $!")
            .script("echo up; exec await go")
            .start()
            .awaitLines(2);
    ProcessHandle head = fixture.conveneOn("host1");

    sandbox.signal("TSTP", head);
    running.await(
        "a stop",
        () ->
            ProcFs.isStopped(head)
                && sandbox.processes("await").stream().filter(ProcFs::isStopped).count() == 2);
    fixture.outlastHostTimeout();
    sandbox.signal("CONT", head);

    finish(running, fixture);
  }

  @Test
  void headThatIsStoppedWithoutWarningIsWaitedFor(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        fixture.convene(CHAIN).script(ClusterFixture.WAITS + "; seq 300000").start().awaitLines(2);

    running.signal("STOP");
    sandbox.touch("go");
    fixture.outlastHostTimeout();
    running.signal("CONT");

    assertThat(finish(running, fixture).lines()).hasSize(600_002);
  }

  @ParameterizedTest
  @EnumSource(names = {"SALLOC", "SBATCH"})
  @Tag("long")
  void jobThatSlurmSuspendsGoesOnAfterwards(LaunchMode mode, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        mode.convene(sandbox)
            .with((Object[]) ClusterFixture.HOST_TIMEOUT.split(" ", -1))
            .script("echo $SLURM_JOB_ID >job.$PMIX_RANK; await go")
            .start();

    fixture.run("host1", "await job.{0..3}; scontrol suspend $(sort -u job.?)");
    ProcessHandle node = fixture.conveneOn("host2");
    running.await("a stop", () -> ProcFs.isStopped(node));
    fixture.outlastHostTimeout();
    fixture.run("host1", "scontrol resume $(sort -u job.?)");

    finish(running, fixture);
  }

  @Test
  void slowReaderHoldsTheRanksBackAndLosesNothing(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        fixture
            .cluster()
            .on("host1", sandbox)
            .script(
                """
                set -o pipefail
                convene %s -l bash -c 'seq 3000000; touch wrote-all' | {
                  read -r first; echo up; await go
                  { echo "$first"; cat; } | awk '$2 != ++seen[$1] { bad++ } END { print NR, bad + 0 }'
                }
                """
                    .formatted(CHAIN))
            .start()
            .awaitLines(1);

    fixture.outlastHostTimeout();

    assertThat(sandbox.file("wrote-all")).doesNotExist();
    assertThat(finish(running, fixture).lines()).containsExactly("up", "6000000 0");
  }

  private static Outcome finish(Running running, ClusterFixture fixture) {
    fixture.sandbox().touch("go");
    Outcome job = running.finish().expect(0);
    assertThat(job.notices()).isEmpty();
    fixture.awaitNothingLeft();
    return job;
  }
}
