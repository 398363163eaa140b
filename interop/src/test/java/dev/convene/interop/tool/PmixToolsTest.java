package dev.convene.interop.tool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Attach, direct launch and indirect launch by a PMIx tool, which is tool.c. */
@Sandboxed
class PmixToolsTest {
  private static final String INVITATION = "PMIx tools can connect to pid ";

  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void attach(Libpmix library, Sandbox sandbox) {
    Path tool = library.compile("tool");
    Running job =
        sandbox
            .convene("--allow-tools -n 2")
            .script(
                "echo ready; ((PMIX_RANK == 0)) || exec sleep 600; read -r line; echo \"got $line\"; echo oops >&2; exit 3")
            .start()
            .awaitLines(2)
            .await("sleep", () -> sandbox.processes("sleep").size() == 1);

    Outcome seen = sandbox.command(tool, "attach", job.pid()).run().expect(0);

    assertThat(seen.lines())
        .contains(
            sight("tool", 0, "bash is bash"),
            sight("tool", 1, "bash is sleep"),
            "pulled stdout of rank 0: got from the tool",
            "pulled stderr of rank 0: oops")
        .endsWith("job ended with -187");
    assertThat(job.finish().expect(3).lines()).contains("got from the tool");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void refusedToolFailsToConnect(Libpmix library, Sandbox sandbox) {
    Path tool = library.compile("tool");
    Running job =
        sandbox.convene("--allow-tools -n 1").script("echo ready; read -r").start().awaitLines(1);

    Outcome seen =
        sandbox
            .command(
                "env",
                "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_FULLY_DESC",
                tool,
                "attach",
                job.pid())
            .run()
            .expect(1);

    assertThat(seen.stdout() + seen.stderr()).contains("PMIx_tool_init");
    job.awaitStderr("buffer type is not supported").type("\n").finish().expect(0);
  }

  @Test
  void refusedDaemonIsToldTheCause(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--allow-tools -n 1 env PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_FULLY_DESC")
            .with(Libpmix.V5.compile("tool"), "daemon")
            .run()
            .expect(1);

    assertThat(job.stdout()).contains("PMIx_tool_init");
    assertThat(job.stderr())
        .contains("buffer type is not supported")
        .doesNotContain("--allow-tools");
  }

  /** The job fills the pool, and the daemon must not wait for its slots. */
  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void directLaunch(Libpmix library, Sandbox sandbox) {
    Path tool = library.compile("tool");
    String pid =
        startPool(
            sandbox, Map.of("T_SET", "old", "T_KEPT", "old", "T_UNSET", "old", "T_LIST", "old"));

    Outcome seen =
        sandbox
            .command(tool, "direct", pid)
            .script(
                "echo $PMIX_RANK of $PMI_SIZE: $T_SET $T_KEPT $T_ADDED ${T_UNSET-unset} $T_LIST")
            .run()
            .expect(0);

    assertThat(seen.lines())
        .containsExactlyInAnyOrder(
            sight("tool", 0, "bash is bash, stopped"),
            sight("tool", 1, "bash is bash, stopped"),
            sight("daemon", 0, "bash is bash, stopped"),
            sight("daemon", 1, "bash is bash, stopped"),
            "0 of 2: new old new unset first:old,last",
            "1 of 2: new old new unset first:old,last",
            "daemon 0 is done",
            "daemons ended with 0",
            "job ended with 0");
    assertThat(sandbox.command(tool, "direct", pid, "./absent").run().expect(1).stdout())
        .contains("PMIX_ERR_JOB_FAILED_TO_LAUNCH");
    sandbox.convene("pool stop").run().expect(0);
    awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void aToolFeedsAndSignalsItsJobsWhichEndWithIt(Libpmix library, Sandbox sandbox) {
    Outcome seen =
        sandbox
            .command(library.compile("tool"), "control", startPool(sandbox, Map.of()))
            .script(
                """
  ((PMIX_RANK == 1)) || { tac; touch fed; exit; }
  trap 'echo got USR1; exit 7' USR1
  touch trapped
  while :; do sleep 600 & wait; done
  """)
            .run()
            .expect(137);

    assertThat(seen.lines())
        .containsSubsequence("two", "one")
        .contains(
            "rank 2: PMIX_ERR_NOT_FOUND",
            "got USR1",
            "signalled job exited with 7",
            "flooded job exited with 137");
    assertThat(seen.stderr())
        .contains("input is refused, since the ranks may have 16 MiB of it to read");
    Await.until("the end of the abandoned job", () -> sandbox.processes("sleep").isEmpty());
    sandbox.convene("pool stop").run().expect(0);
    awaitNothingLeft(sandbox);
  }

  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void eventsPassTheFiltersOfDebuggers(Libpmix library, Sandbox sandbox) {
    assertEventsPassFilters(
        library,
        sandbox,
        startPool(sandbox, Map.of()),
        "PMIX_EVENT_JOB_START",
        "PMIX_LAUNCH_COMPLETE");
    sandbox.convene("pool stop").run().expect(0);
  }

  @Test
  @Tag("long")
  void prrtesEventsPassTheSameFilters(Sandbox sandbox) {
    Running prte =
        sandbox
            .command(Mpi.OPEN_MPI_5.tool("prte"), "--allow-run-as-root", "-H", "localhost:2")
            .start()
            .awaitStdout("DVM ready");

    assertEventsPassFilters(Libpmix.V5, sandbox, String.valueOf(prte.pid()));
    sandbox.command(Mpi.OPEN_MPI_5.tool("pterm"), "--pid", prte.pid()).run();
    prte.finish();
  }

  @Test
  void aHostHasOneSystemServerAndAKilledOneIsReplaced(Sandbox sandbox) {
    Path tool = Libpmix.V5.compile("tool");
    sandbox
        .convene("--system-server -n 1 sleep 600")
        .start()
        .awaitStderr(INVITATION)
        .signal("KILL")
        .finish();
    sandbox.convene("pool start --system-server -H localhost:2").run().expect(0);

    Outcome second = sandbox.convene("--system-server -n 1 echo ran").run().expect(125);
    Outcome seen =
        sandbox.command(tool, "system").script("echo $PMIX_RANK of $PMI_SIZE").run().expect(0);

    assertThat(second.stdout()).isEmpty();
    assertThat(second.stderr()).contains("has a PMIx system server already", "pmix.sys.");
    assertThat(seen.lines())
        .map(line -> line.replaceFirst("^\\[[^,]+,", "[job,"))
        .containsExactlyInAnyOrder(
            "[job,0]<stdout>: 0 of 2", "[job,1]<stdout>: 1 of 2", "job ended with 0");
    sandbox.convene("pool stop").run().expect(0);
    awaitNothingLeft(sandbox);
    assertThat(sandbox.shell("ls -A \"$TMPDIR\"").run().stdout()).doesNotContain("pmix.sys");
  }

  @Test
  void prunsStdinReachesTheRankThatItNames(Sandbox sandbox) {
    String prun =
        Mpi.OPEN_MPI_5.tool("prun") + " --allow-run-as-root --pid " + startPool(sandbox, Map.of());
    String job = " -n 2 sh -c 'sed s/^/$PMIX_RANK:/'";

    Outcome seen =
        sandbox.shell("echo a | " + prun + job + " && echo b | " + prun + " --stdin 1" + job).run();

    assertThat(seen.expect(0).lines()).containsExactly("0:a", "1:b");
    assertThat(seen.stderr()).doesNotContain("convene:");
    // Input that outlasts the job makes prun ask to kill a job with an empty name.
    assertThat(sandbox.shell("yes | " + prun + " -n 1 head -1").run().stderr())
        .doesNotContain("names no job");
    sandbox.convene("pool stop").run().expect(0);
  }

  @Test
  void aToolAbortsAJob(Sandbox sandbox) {
    Running job =
        sandbox.convene("--allow-tools -n 1").script("echo ready; read -r").start().awaitLines(1);
    String uri = sandbox.shell("head -1 \"$TMPDIR\"/*/pmix.*.tool.*").run().expect(0).stdout();

    Outcome seen = sandbox.command(Libpmix.V5.compile("tool"), "abort", job.pid()).run().expect(0);

    assertThat(seen.stdout()).isEqualTo(uri);
    assertThat(job.finish().expect(9).stderr())
        .contains("a PMIx tool aborted the job with code 9: 'enough'");
  }

  @Test
  void aToolThatStallsHoldsUpNeitherTheJobNorItsEnd(Sandbox sandbox) {
    Running job =
        sandbox
            .shell(
                "exec convene --allow-tools -n 1 sh -c 'echo ready >&2; await go; seq 6000000' >out")
            .start()
            .awaitStderr("ready");
    sandbox
        .command(Libpmix.V5.compile("tool"), "stall", job.pid())
        .start()
        .await("its stop", () -> sandbox.processes("tool").stream().anyMatch(ProcFs::isStopped));

    sandbox.touch("go");

    job.finish().expect(0);
    sandbox.shell("seq 6000000 | cmp - out").run().expect(0);
  }

  @ParameterizedTest
  @EnumSource(names = {"V5", "V6"})
  void indirectLaunch(Libpmix library, Sandbox sandbox) {
    Path tool = library.compile("tool");

    Outcome seen =
        sandbox.command(tool, "indirect", "convene", "-n", 2, tool, "rank").run().expect(0);

    assertThat(seen.lines())
        .containsSubsequence(
            "releasing the launcher",
            sight("tool", 1, "tool is tool"),
            "rank 0 is past init with T_SET=new")
        .contains(
            sight("daemon", 0, "tool is tool"),
            "rank 1 is past init with T_SET=new",
            "daemon 0 is done",
            "daemon 1 is done",
            "daemons ended with 0",
            "job ended with 0");
    awaitNothingLeft(sandbox);
  }

  @Test
  void daemonsRunBesideAnMpiJobOnTwoHosts(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Path tool = Libpmix.V5.compile("tool");
    Path hello = Mpi.OPEN_MPI_4.compile("hello");

    Outcome seen =
        cluster
            .on("host1", sandbox, tool, "indirect", "convene", "-H", "host2:1,host3:1", hello)
            .run()
            .expect(0);

    assertThat(seen.lines())
        .containsOnlyOnce(
            "daemon sees rank 0 on host2: hello is hello",
            "daemon sees rank 1 on host3: hello is hello",
            "rank 0 of 2 on host2: sum 3",
            "rank 1 of 2 on host3: sum 3",
            "daemons ended with 0",
            "job ended with 0");
  }

  @Test
  void theLauncherEndsWithItsTool(Sandbox sandbox) {
    Path tool = Libpmix.V5.compile("tool");

    Outcome seen =
        sandbox.command(tool, "abandon", "convene", "-n", 2, tool, "rank").run().expect(0);

    assertThat(seen.lines()).contains(sight("tool", 1, "tool is tool"));
    Await.until("the end of the held job", () -> sandbox.processes().isEmpty());
  }

  @Test
  void toolsAreOffUnlessAllowed(Sandbox sandbox) {
    Running job = sandbox.convene("-n 1").script("echo ready; read -r").start().awaitLines(1);

    Outcome seen = sandbox.command(Libpmix.V5.compile("tool"), "attach", job.pid()).run().expect(1);

    assertThat(seen.stdout()).contains("PMIx_tool_init");
    job.type("\n").finish().expect(0);
  }

  @Test
  void anotherUserIsTurnedAway(Sandbox sandbox) {
    Running job =
        sandbox.convene("--allow-tools -n 1").script("echo ready; read -r").start().awaitLines(1);
    String file = sandbox.shell("echo \"$TMPDIR\"/*/pmix.*.tool.*").run().stdout().strip();
    String uri = sandbox.command("head", "-1", file).run().expect(0).stdout().strip();

    assertThat(Host.asNobody(sandbox).with("cat", file).run().expect(1).stderr())
        .contains("Permission denied");
    Host.asNobody(sandbox)
        .script("cat </dev/tcp/127.0.0.1/$1")
        .with(uri.substring(uri.lastIndexOf(':') + 1))
        .run();

    job.awaitStderr("refused a PMIx tool that is not this user's").type("\n").finish().expect(0);
  }

  @Test
  void theToolPastTheLimitIsTurnedAway(Sandbox sandbox) {
    Running job =
        sandbox.convene("--allow-tools -n 1").script("echo ready; read -r").start().awaitLines(1);

    sandbox
        .shell(
            """
            port=$(sed -n '1s/.*://p' "$TMPDIR"/*/pmix.*.tool.*)
            for _ in {0..64}; do exec {last}</dev/tcp/127.0.0.1/"$port"; done
            cat <&"$last"
            """)
        .run()
        .expect(0);

    job.awaitStderr("since 64 are connected, which is the limit").type("\n").finish().expect(0);
  }

  @Test
  void aBadRendezvousIsNamed(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 1 echo ran").env("PMIX_LAUNCHER_RNDZ_URI", "nonsense").run();

    assertThat(job.status()).isNotZero();
    assertThat(job.stdout()).isEmpty();
    assertThat(job.stderr()).contains("PMIX_LAUNCHER_RNDZ_URI must be like", "'nonsense'");
    sandbox.assertNothingLeft();
  }

  /** Starts a pool, and returns the pid by which tools find it. */
  private static String startPool(Sandbox sandbox, Map<String, String> variables) {
    return sandbox
        .convene("pool start --allow-tools -H localhost:2")
        .env(variables)
        .run()
        .expect(0)
        .stderr()
        .replaceFirst("(?s).*" + INVITATION + "(\\d+).*", "$1");
  }

  private static void assertEventsPassFilters(
      Libpmix library, Sandbox sandbox, String server, String... forDefaultHandler) {
    Path tool = library.compile("tool");

    Outcome seen = sandbox.command(tool, "filters", server, tool, "rank").run().expect(0);

    String byDefault = "default handler: ";
    assertThat(seen.lines())
        .filteredOn(line -> line.startsWith(byDefault))
        .map(line -> line.substring(byDefault.length()))
        .containsExactly(forDefaultHandler);
    assertThat(seen.lines())
        .filteredOn(line -> !line.contains("is past init") && !line.startsWith(byDefault))
        .containsExactly(
            "supports pmix.dbg.init",
            "supports pmix.cospawn",
            "ready, from the server",
            "ended, from rank 0 of the job");
  }

  private static String sight(String who, int rank, String what) {
    return who + " sees " + Host.rank(rank) + ": " + what;
  }

  private static void awaitNothingLeft(Sandbox sandbox) {
    sandbox.awaitNoProcess();
    sandbox.assertNothingLeft();
  }
}
