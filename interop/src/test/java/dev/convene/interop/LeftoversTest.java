package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However a job ends, no process and no temporary file outlives it. */
@Sandboxed
class LeftoversTest {
  @ParameterizedTest
  @CsvSource({"KILL, false, 137", "KILL, true, 137", "QUIT, false, 131"})
  void deathOfConveneTakesTheRanksAndTheirChildren(
      String signal, boolean toGroup, int status, Sandbox sandbox) {
    Running running =
        sandbox.convene("-n 3").script("trap '' TERM HUP; sleep 600 & echo ready; wait").start();
    running.awaitLines(3).await("three children", () -> sandbox.processes("sleep").size() == 3);

    Outcome job =
        (toGroup ? running.signalGroup(signal) : running.signal(signal)).finish().expect(status);

    assertThat(job.lines()).containsOnly("ready");
    sandbox.awaitNoProcess();
  }

  /** Rank 20 kills Convene, which is then nearly always in the spawn of a later rank. */
  @ParameterizedTest
  @ValueSource(strings = {"$PPID", "-$PPID"})
  void deathOfConveneInMidLaunchTakesTheRankThatItWasStarting(String target, Sandbox sandbox) {
    for (int attempt = 0; attempt < 3; attempt++) {
      sandbox
          .convene("-n 500 --oversubscribe")
          .script("((CONVENE_RANK != 20)) || kill -KILL -- " + target + "; sleep 600 & wait")
          .run()
          .expect(137);

      sandbox.awaitNoProcess();
    }
  }

  /** Nothing in a rank's environment is needed to find it. The variable is only for the test. */
  @ParameterizedTest
  @ValueSource(ints = {1, 30, 200})
  void deathOfConveneInMidLaunchTakesRanksWithNoEnvironment(int started, Sandbox sandbox) {
    Running job =
        sandbox
            .shell("exec convene -n 1000 env -i CONVENE_SANDBOX=\"$CONVENE_SANDBOX\" sleep 600")
            .start();
    job.await("ranks", () -> sandbox.processes("sleep").size() >= started);

    job.signal("KILL").finish().expect(137);

    sandbox.awaitNoProcess();
  }

  /** A lease on the program's file delays its exec for two seconds, as a slow disk would. */
  @Test
  void deathOfConveneTakesARankWhoseExecIsSlow(Sandbox sandbox) {
    sandbox.shell("cp /bin/sleep slow").run().expect(0);
    Running disk =
        sandbox
            .command(
                "perl",
                "-e",
                """
                $| = 1; $SIG{IO} = sub { print "asked\\n" };
                open(FILE, "<slow") and fcntl(FILE, 1024, 1) or die "no lease: $!";
                print "leased\\n"; <STDIN>; sleep 2
                """)
            .start()
            .awaitStdout("leased");
    Running job = sandbox.convene("-n 1 ./slow 600").start();
    disk.awaitStdout("asked");

    job.signal("KILL").finish().expect(137);
    disk.finish().expect(0);

    sandbox.awaitNoProcess();
  }

  @Test
  void deathOfConveneInMidLaunchSparesOtherJobsAndSessions(Sandbox sandbox) {
    Outcome survivors =
        sandbox
            .shell(
                """
                convene -n 1 bash -c ': >other; await go; echo other job' &
                await other
                convene -n 1 bash -c '
                  setsid bash -c ": >daemon; await go; : >spared" &
                  await daemon
                  kill -KILL $PPID' || :
                : >go; wait; await spared; echo daemon
                """)
            .run()
            .expect(0);

    assertThat(survivors.lines()).containsExactly("other job", "daemon");
  }

  @Test
  void processesThatARankLeftBehindAreEnded(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2").script("sleep 600 &").run().expect(0);

    assertThat(job.notices()).singleElement().asString().contains("ranks 0-1 left behind");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void terminatedJobLeavesNoSharedMemory(Mpi mpi, Sandbox sandbox) {
    Running running = hang(mpi, sandbox);
    List<Path> segments = sharedMemory(sandbox);

    running.signal("TERM").finish().expect(143);

    assertThat(segments).noneMatch(Files::exists);
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_4_1_6", "OPEN_MPI_5", "MPICH_5"})
  void nextRunClearsWhatASigkillLeft(Mpi mpi, Sandbox sandbox) {
    Running running = hang(mpi, sandbox);
    List<Path> segments = sharedMemory(sandbox);
    running.signal("KILL").finish().expect(137);
    sandbox.awaitNoProcess();
    assertThat(sandbox.tmp()).isNotEmptyDirectory();

    sandbox.convene("-n 1 true").run().expect(0);

    assertThat(segments).isNotEmpty().noneMatch(Files::exists);
    sandbox.assertNothingLeft();
  }

  @Test
  void nextRunSparesAJobThatIsAlive(Sandbox sandbox) {
    Running first =
        sandbox
            .convene("-n 1")
            .script("cd $PMIX_SERVER_TMPDIR; echo mine >file; echo ready; read; cat file")
            .start()
            .awaitLines(1);

    sandbox.convene("-n 1 true").run().expect(0);

    assertThat(first.finish().expect(0).lines()).containsExactly("ready", "mine");
    sandbox.assertNothingLeft();
  }

  @Test
  void onlyFoldersWithConvenesOwnNamesAreSwept(Sandbox sandbox) {
    String job =
        sandbox.convene("-n 1 printenv PMIX_SERVER_TMPDIR").run().expect(0).stdout().strip();
    String prefix = job.substring(0, job.lastIndexOf('.') + 1);
    List<Path> users =
        Stream.of(
                "notes",
                "2024",
                "1a2b3c4d.saved",
                "pool-lab.bak",
                "process-old",
                "batch-",
                "tools.x")
            .map(name -> Path.of(prefix + name))
            .toList();
    List<Path> stale =
        Stream.of("1a2b3c4d", "pool-lab", "process-7", "batch-7", "embedded-7-2", "tools.7")
            .map(name -> Path.of(prefix + name))
            .toList();
    sandbox
        .shell("for folder; do mkdir -m 700 $folder; echo mine >$folder/file; done")
        .with(users.toArray())
        .with(stale.toArray())
        .run()
        .expect(0);

    sandbox.convene("-n 1 true").run().expect(0);
    sandbox.convene("ps").run().expect(0);

    assertThat(stale).noneMatch(Files::exists);
    assertThat(users).allSatisfy(folder -> assertThat(folder.resolve("file")).hasContent("mine"));
  }

  private static Running hang(Mpi mpi, Sandbox sandbox) {
    return sandbox
        .convene("-n 2")
        .with(mpi.compile("mpi_failure"), "hang")
        .start()
        .awaitStderr("last words");
  }

  /** The files in /dev/shm that the ranks have mapped and not yet unlinked. */
  private static List<Path> sharedMemory(Sandbox sandbox) {
    return sandbox.processes("mpi_failure").stream()
        .flatMap(rank -> ProcFs.read(rank, "maps").lines())
        .filter(line -> line.contains(" /dev/shm/") && !line.endsWith("(deleted)"))
        .map(line -> Path.of(line.substring(line.indexOf('/'))))
        .toList();
  }
}
