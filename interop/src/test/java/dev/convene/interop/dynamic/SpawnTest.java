package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a spawn honours and refuses, and how its job is supervised. See pmix_spawn.c for the
 * arguments.
 */
@Sandboxed
class SpawnTest {
  private static final String STARTED = "[0] spawn: 0";
  private static final String FAILED = "[0] spawn: -181";
  private static final String REFUSED = "[0] spawn: -47";
  private static final List<String> END_OF_AWAITED_CHILD =
      List.of("spawn: 0", "end: 0 from rank 0 of the child");

  @Test
  void programsGetTheirArgumentsVariablesAndDirectories(Sandbox sandbox) {
    sandbox.write("inner/file", "");
    String show = "echo \"$PMIX_RANK $(pwd -P) $A $B ${C-unset} $D [$*]\"";
    Outcome job =
        spawner(sandbox.convene("-n 1 -x B=parent -x C=parent -x D=tail"))
            .with("job:pmix.envar.prepnd=D=head", "env:A=a=1", "cwd:/usr", 2)
            .with("sh", "-c", show, "sh", "a b", "", "+")
            .with("pmix.wdir=inner", "pmix.envar.set=B=b", "pmix.envar.unset=C", "unknown=1", 1)
            .with("sh", "-c", show)
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            STARTED,
            "[2.0] 0 /usr a=1 parent parent head:tail [a b ]",
            "[2.1] 1 /usr a=1 parent parent head:tail [a b ]",
            "[2.2] 2 " + sandbox.file("inner") + "  b unset head:tail []");
  }

  @Test
  void hostHostfileAndMappingPlaceTheChild(Sandbox sandbox) {
    sandbox.write("hosts", "host2\n");
    Outcome job =
        spawner(Cluster.shared().convene(sandbox, "-n 1 -H host1:9,host2:9"))
            .with("pmix.host=host2", 1, "hostname", "then")
            .with("job:pmix.hostfile=hosts", 1, "hostname", "then")
            .with("job:pmix.mapby=node", 2, "hostname", "then")
            .with(2, "hostname", "then")
            .with("pmix.host=host3", 1, "hostname")
            .run()
            .expect(0);

    assertThat(job.lines())
        .contains("[2.0] host2", "[3.0] host2", "[5.0] host1", "[5.1] host1", FAILED)
        .filteredOn(line -> line.startsWith("[4."))
        .map(line -> line.substring("[4.0] ".length()))
        .containsExactlyInAnyOrder("host1", "host2");
    assertThat(job.notices()).singleElement().asString().contains("cannot spawn", "host3");
  }

  @Test
  void bindingIsHonoured(Sandbox sandbox) {
    assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "there is one CPU");
    Outcome job =
        spawner(sandbox.convene("-n 1 --bind-to none"))
            .with("job:pmix.bindto=hwthread", 1, "nproc", "then", 1, "nproc")
            .run()
            .expect(0);

    assertThat(job.lines())
        .contains("[2.0] 1", "[3.0] " + sandbox.command("nproc").run().stdout().strip());
  }

  @ParameterizedTest
  @CsvSource({
    "pmix.addhost=no/host 1 touch ran, " + REFUSED + ", is not a host",
    "job:add-hostfile=absent 1 touch ran, " + REFUSED + ", absent",
    "colour!=red 1 touch ran, " + REFUSED + ", colour",
    "pmix.hostfile=absent 1 touch ran, " + REFUSED + ", absent",
    "pmix.mapby=nonsense 1 touch ran, " + FAILED + ", nonsense",
    "cwd:/absent 1 touch ran, " + FAILED + ", /absent",
    "1 ./absent, " + FAILED + ", absent",
    "0 touch ran, " + FAILED + ", at least one rank",
    "-1 touch ran, " + FAILED + ", at least one rank",
    "2000000000 touch ran, " + FAILED + ", 2000000000"
  })
  void aSpawnThatCannotBeDoneSaysWhyAndTheParentGoesOn(
      String spawn, String status, String cause, Sandbox sandbox) {
    Outcome job =
        spawner(sandbox.convene("-n 1"))
            .with((Object[]) spawn.split(" ", -1))
            .with("then", 1, "true")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactly(status, STARTED);
    assertThat(job.notices()).singleElement().asString().contains("rank 0 cannot spawn", cause);
    assertThat(sandbox.file("ran")).doesNotExist();
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void whenOneProgramIsMissingTheOthersAreGoneByTheAnswer(Hosts hosts, Sandbox sandbox) {
    Running job =
        spawner(hosts.convene(sandbox, "-n 1"))
            .with(2, "tail", "-f", "/dev/null", "+", 1, "./absent", "then", "await", "seen")
            .start()
            .awaitStdout(FAILED);

    assertThat(sandbox.processes("tail")).isEmpty();
    sandbox.touch("seen");
    job.finish().expect(0);
    hosts.assertNothingLeft(sandbox);
  }

  @Test
  void aSpawnOversubscribesRatherThanWait(Sandbox sandbox) {
    Outcome job = spawner(sandbox.convene("-n 1 -H localhost:1")).with(3, "echo", "ran").run();

    assertThat(job.expect(0).lines())
        .containsExactlyInAnyOrder(STARTED, "[2.0] ran", "[2.1] ran", "[2.2] ran");
  }

  @Test
  void withoutOversubscriptionItFailsAtOnceUntilSlotsAreGivenBack(Sandbox sandbox) {
    Running job =
        spawner(sandbox.convene("-n 1 -H localhost:2 --no-oversubscribe"))
            .with(1, "sh", "-c", "ln -s \"$PMIX_SERVER_TMPDIR\" directory; await leave", "then")
            .with(1, "true", "then", "await", "free", "then")
            .with(1, "true")
            .start()
            .awaitLines(2);
    // A job's directory is removed once its slots are free.
    job.await("directory of the child", () -> Files.exists(sandbox.file("directory")));
    sandbox.touch("leave");
    job.await("end of the child", () -> !Files.exists(sandbox.file("directory")));
    sandbox.touch("free");

    Outcome outcome = job.finish().expect(0);
    assertThat(outcome.lines()).containsExactly(STARTED, FAILED, STARTED);
    assertThat(outcome.notices()).singleElement().asString().contains("cannot spawn", "slot");
  }

  @Test
  void conveneOutlastsTheParentForItsChild(Sandbox sandbox) {
    Running job =
        spawner(sandbox.convene("-n 1"))
            .with(1, "sh", "-c", "await leave; echo late >&2")
            .start()
            .awaitStdout(STARTED);
    Await.until("the parent's end", () -> sandbox.processes("pmix_spawn").isEmpty());
    sandbox.touch("leave");

    assertThat(job.finish().expect(0).stderr()).isEqualTo("[2.0] late\n");
  }

  @Test
  void aChildThatFailsEndsItsParent(Sandbox sandbox) {
    Outcome job =
        spawner(sandbox.convene("-n 1"))
            .with(1, "sh", "-c", "exit 7", "then", "await", "never")
            .run()
            .expect(7);

    assertThat(job.notices().getFirst()).contains("job 2", Host.rank(0));
    sandbox.assertNothingLeft();
  }

  @Test
  void aSignalToConveneEndsTheChildrenToo(Sandbox sandbox) {
    Running job = spawner(sandbox.convene("-n 1")).with(2, "await", "never").start();

    job.awaitStdout(STARTED).signal("TERM").finish().expect(143);
    sandbox.assertNothingLeft();
  }

  /** The handler is registered after the spawn, so the event may come before it. */
  @ParameterizedTest
  @EnumSource
  void aParentHearsOfItsChildsEndButNotInItsDefaultHandler(Libpmix library, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1")
            .with(library.compile("pmix_spawn"))
            .with("defaults", "then", 1, "true", "then", "end")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactlyElementsOf(END_OF_AWAITED_CHILD);
  }

  @Test
  void prterunSendsTheSameEvent(Sandbox sandbox) {
    Outcome job =
        sandbox
            .command(Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root", "-H", "localhost:2")
            .with("--bind-to", "none", "-n", 1, Libpmix.V5.compile("pmix_spawn"))
            .with("defaults", "then", "job:pmix.bindto=none", 1, "true", "then", "end")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactlyElementsOf(END_OF_AWAITED_CHILD);
  }

  @ParameterizedTest
  @EnumSource
  void aParentGoesOnAfterKillingItsChild(Hosts hosts, Sandbox sandbox) {
    Outcome job =
        spawner(hosts.convene(sandbox, "-n 1"))
            .with(3, "sleep", 600, "then", "kill", "then", "end")
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactly(STARTED, "[0] end: -183 from rank 0 of the child");
    assertThat(job.stderr()).isEmpty();
    hosts.assertNothingLeft(sandbox);
  }

  @Test
  void aRecoverableChildsFailureLeavesItsParentRunning(Sandbox sandbox) {
    Outcome job =
        spawner(sandbox.convene("-n 1"))
            .with("job:pmix.recover!=true", 2, "sh", "-c", "exit $((7 * PMIX_RANK))", "then", "end")
            .run()
            .expect(7);

    assertThat(job.lines()).containsExactly(STARTED, "[0] end: -187 from rank 0 of the child");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSpawnTagsAndStampsItsOwnOutputAndShowsItsMap(boolean inPool, Sandbox sandbox) {
    if (inPool) {
      sandbox.convene("pool start p -H localhost:2").run().expect(0);
    }
    Outcome job =
        sandbox
            .convene(inPool ? "--pool p -n 1" : "-n 1")
            .with(Libpmix.V5.compile("pmix_spawn"))
            .with("job:pmix.iof.tag!=true", 1, "echo", "tagged", "then")
            .with("job:pmix.iof.ts!=true", 1, "echo", "stamped", "then")
            .with("job:pmix.dispmap!=true", 1, "echo", "plain")
            .run()
            .expect(0);

    assertThat(job.lines())
        .contains("spawn: 0", "[2,0]<stdout>: tagged", "plain")
        .anyMatch(line -> line.matches("\\[\\d{4}-\\d\\d-\\d\\dT[^]]+] stamped"));
    assertThat(job.notices()).singleElement().asString().contains("job 4", "rank 0");
    if (inPool) {
      sandbox.convene("pool stop p").run().expect(0);
    }
  }

  @Test
  void colocatedAndCospawnedRanksGoWhereTheyAreAskedTo(Sandbox sandbox) {
    String show = "echo $PMI_SIZE $(hostname)";
    Outcome job =
        spawner(Cluster.shared().convene(sandbox, "-n 1 -H host2:1,host1:9"))
            .with("job:pmix.colproc!=@0", "job:pmix.colnum.proc!=#2", 0, "sh", "-c", show, "then")
            .with(2, "sh", "-c", show, "+", "pmix.cospawn!=true", 1, "sh", "-c", show, "then")
            .with("job:pmix.mapby=ppr:1:node", 0, "sh", "-c", "echo $PMI_SIZE")
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            STARTED,
            STARTED,
            STARTED,
            "[2.0] 2 host2",
            "[2.1] 2 host2",
            "[3.0] 2 host1",
            "[3.1] 2 host1",
            "[4.0] 1 host1",
            "[5.0] 2",
            "[5.1] 2");
  }

  private static Command spawner(Command convene) {
    return convene.with("--tag-output", Libpmix.V5.compile("pmix_spawn"));
  }
}
