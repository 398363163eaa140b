package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A rank on another host gets what it would get on the caller's. */
@Sandboxed
class SameJobTest {
  @ParameterizedTest
  @EnumSource(names = {"SSH", "SALLOC"})
  void argumentsAndVariablesPassThroughNoShell(LaunchMode mode, Sandbox sandbox) {
    String awkward = "$(touch run) `touch run` 'a  b' \"*\" \\ ;\ngröße";

    mode.convene(sandbox)
        .env("AWKWARD", awkward)
        .script("printf '[%s]' \"$AWKWARD\" \"$@\" >got.$PMIX_RANK")
        .with(awkward, "")
        .run()
        .expect(0);

    assertThat(sandbox.file("got.3")).hasContent("[" + awkward + "][" + awkward + "][]");
    assertThat(sandbox.file("run")).doesNotExist();
  }

  @Test
  void variablesOfOneLoginStayBehindUnlessAskedFor(Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox)
            .convene("-H host2 -x DISPLAY env")
            .env(Map.of("SSH_AUTH_SOCK", "/agent", "HOSTNAME", "host1", "DISPLAY", ":7"))
            .env("LD_LIBRARY_PATH", "/opt/mpi/lib")
            .run()
            .expect(0);

    assertThat(job.lines())
        .contains("DISPLAY=:7", "LD_LIBRARY_PATH=/opt/mpi/lib", "HOME=" + sandbox.home())
        .doesNotContain("SSH_AUTH_SOCK=/agent", "HOSTNAME=host1");
  }

  @Test
  void slurmsVariablesDescribeEachRanksOwnHost(Sandbox sandbox) {
    Outcome job =
        LaunchMode.SBATCH
            .convene(sandbox)
            .script("echo $SLURMD_NODENAME $SLURM_NODEID $SLURM_JOB_NUM_NODES $HOSTNAME")
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "host1 0 3 host1", "host1 0 3 host1", "host2 1 3 host2", "host3 2 3 host3");
  }

  @Test
  void directoryAndLimitsAreTheCallers(Sandbox sandbox) {
    String output =
        ClusterFixture.shared(sandbox)
            .run(
                "host1",
                """
                mkdir 'deep down'; cd 'deep down'; ulimit -S -s 12345 -c 67
                convene -H host2 bash -c 'pwd; ulimit -s; ulimit -c'
                """);

    assertThat(output.lines()).containsExactly(sandbox.file("deep down").toString(), "12345", "67");
  }

  @Test
  void limitOnOpenFilesIsTheHigherOneAndOtherLimitsAreTheHosts(Sandbox sandbox) {
    ClusterFixture hosts = ClusterFixture.shared(sandbox);
    // The login there has limits of its own.
    hosts.script(
        "node", "ulimit -S -n 700 -t 5000; exec " + Checkout.INSTALLED + "/bin/convene \"$@\"");

    String output =
        hosts.run(
            "host1",
            """
            for files in 600 800; do
              ulimit -S -n $files -t 4000
              convene -H host1,host2 --remote-convene "$PWD/node" \\
                bash -c 'echo $(hostname) $(ulimit -n) $(ulimit -t)' | sort
            done
            """);

    assertThat(output.lines())
        .containsExactly("host1 600 4000", "host2 700 5000", "host1 800 4000", "host2 800 5000");
  }

  @ParameterizedTest
  @CsvSource({"GPU-aaaa, unset", "MIG-aaaa, unset", "1, 1"})
  void uuidOfAGpuStaysOnItsHost(String devices, String elsewhere, Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox)
            .convene("-H host1,host2")
            .env("CUDA_VISIBLE_DEVICES", devices)
            .script("echo $(hostname) ${CUDA_VISIBLE_DEVICES-unset}")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactlyInAnyOrder("host1 " + devices, "host2 " + elsewhere);
  }

  @ParameterizedTest
  @CsvSource({
    "--wdir /var/nowhere pwd, 125, /var/nowhere",
    "no-such-program, 127, no-such-program"
  })
  void whatAnotherHostLacksIsNamedWithIt(String words, int status, String what, Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);

    Outcome job = fixture.convene("-H host2 " + words).run().expect(status);

    assertThat(job.notices().getFirst()).contains("on host2", what);
    fixture.awaitNothingLeft();
  }

  @Test
  void ranksAreBoundWithinTheirOwnHostsCpus(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    String last = fixture.run("host2", "taskset -cp $$ | grep -oE '[0-9]+$'");
    fixture.script("confined", "exec taskset -c " + last + " convene \"$@\"");
    fixture.script("login", "exec ssh \"$1\" PATH=$PATH \"${@:2}\"");

    Outcome job =
        fixture
            .convene("-H host2 --ssh-agent ./login --bind-to hwthread --remote-convene")
            .with(sandbox.file("confined"), "grep", "Cpus_allowed_list", "/proc/self/status")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactly("Cpus_allowed_list:\t" + last);
  }

  @Test
  void inputReachesARankDeepInTheTreeAndComesBackInOrder(Sandbox sandbox) {
    ClusterFixture.shared(sandbox)
        .run(
            "host1",
            """
            seq 3000000 >sent
            convene -H host1,host2,host3 -N 1 --fan-out 1 --stdin 2 cat <sent >back
            cmp sent back
            """);
  }

  @Test
  void signalsReachEveryHost(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Running running =
        fixture
            .convene("-H host2:1,host3:1")
            .script(
                """
                trap 'echo USR1 on $HOSTNAME' USR1
                trap 'echo TERM on $HOSTNAME; exit' TERM
                echo up
                while :; do sleep 0.05; done
                """)
            .start();

    Outcome job = running.awaitLines(2).signal("USR1").awaitLines(4).signal("TERM").finish();

    assertThat(job.expect(143).lines())
        .contains("USR1 on host2", "USR1 on host3", "TERM on host2", "TERM on host3");
    fixture.awaitNothingLeft();
  }

  @Test
  void trainingJobsAgreeOnWhereToMeet(Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox)
            .convene("--torch-env -H host2:2,host3:2 -n 4")
            .script(
                "echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $GROUP_RANK"
                    + " $MASTER_ADDR:$MASTER_PORT")
            .run()
            .expect(0);

    String meeting = job.lines().getFirst().replaceAll(".* ", "");
    assertThat(meeting).matches("host2:\\d+");
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "0 4 0 2 0 " + meeting,
            "1 4 1 2 0 " + meeting,
            "2 4 0 2 1 " + meeting,
            "3 4 1 2 1 " + meeting);
  }
}
