package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tracing of jobs that are killed, logs that fill, programs that cannot be traced, and usage
 * errors.
 */
@Sandboxed
class TraceFailuresTest {
  private static final List<String> OPEN_CALLS = List.of("0 MPI_Recv 2", "1 MPI_Barrier");

  private static Path traced() {
    return Mpi.OPEN_MPI_4.compile("traced");
  }

  /** The logs can be read while they are written, which shows when the ranks have got stuck. */
  private static Running stuck(Sandbox sandbox, Running job) {
    return job.awaitLines(3)
        .await(
            "open calls",
            () ->
                sandbox.convene("trace t").run().status() == 0
                    && TraceResults.in(sandbox)
                        .rows("openCalls", "rank", "name", "peer")
                        .equals(OPEN_CALLS));
  }

  @Test
  void anInterruptedJobSaysWhereEachRankStoodEvenPastTheLimit(Sandbox sandbox) {
    Running job =
        sandbox.convene("--trace t --trace-limit 128k -n 3").with(traced(), "stuck", 1000).start();
    Outcome end = stuck(sandbox, job).signal("INT").finish().expect(130);

    assertThat(end.notices())
        .contains(
            "convene: when the job ended, rank 0 was in MPI_Recv with rank 2;"
                + " rank 1 was in MPI_Barrier; rank 2 was outside MPI",
            "convene: the report is t/report.html");
    assertThat(TraceResults.in(sandbox).calls(2)).containsEntry("MPI_Send", "1000/8000");
  }

  @Test
  void logsOutliveTheKillingOfTheLauncherAndAllRanks(Sandbox sandbox) {
    stuck(sandbox, sandbox.convene("--trace t -n 3").with(traced(), "stuck", 1000).start())
        .signal("KILL")
        .finish()
        .expect(137);

    assertThat(sandbox.convene("trace t").run().expect(0).lines()).hasSize(4);
    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("openCalls", "rank", "name", "peer")).isEqualTo(OPEN_CALLS);
    // The call that began last has had no time when the logs end.
    assertThat(results.rows("longestWaits", "name", "ranks", "file"))
        .anyMatch(row -> row.matches("(MPI_Recv \\[0]|MPI_Barrier \\[1]) .*/traced.c"));
    assertThat(results.events("f")).hasSize(3000);
    assertThat(results.events("X"))
        .filteredOn(call -> call.get("args").has("unfinished"))
        .hasSize(2);
  }

  @Test
  void aKilledRanksLongLogIsCollectedThroughAnotherHost(Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Running job =
        cluster
            .convene(sandbox, "--trace t --fan-out 1 -H host2:1,host3:2")
            .with(traced(), "stuck", 10_000)
            .start()
            .awaitLines(3);
    cluster.processes("host3", sandbox, "traced").getFirst().destroyForcibly();
    job.finish().expect(137);

    for (int rank = 0; rank < 3; rank++) {
      assertThat(TraceResults.in(sandbox).calls(rank)).containsEntry("MPI_Irecv", "10000/80000");
    }
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void pastTheLimitTheTotalsStayExact(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--trace t --trace-limit 1M -n 2")
            .with(traced(), "many", 50_000)
            .run()
            .expect(0);

    assertThat(job.notices().getFirst())
        .contains("ranks 0-1 reached --trace-limit, so the timeline stops at");
    assertThat(sandbox.file("t/logs").toFile().listFiles())
        .extracting(File::length)
        .allMatch(size -> size <= 1 << 20);
    assertExact(TraceResults.in(sandbox), 50_000);
    assertThat(TraceResults.in(sandbox).rows("ranks", "timelineStops"))
        .allMatch(time -> !time.isEmpty());
  }

  @Test
  void aDiskThatFillsCostsTheTimelineAndNotTheJob(Sandbox sandbox) {
    Outcome job = onDiskOf("17m", sandbox);

    assertThat(job.stderr()).contains("ran out of disk, so the timeline stops at");
    assertExact(TraceResults.in(sandbox), 50_000);
  }

  @Test
  void aFullDiskCostsTheTraceAndNotTheJob(Sandbox sandbox) {
    assertThat(onDiskOf("64k", sandbox).notices())
        .singleElement()
        .asString()
        .contains("no report: 2 ranks could not begin a log: the disk was full");
  }

  @Test
  void aDiskWithNoRoomForEveryCallStillGetsTheReport(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can mount a small disk");
    Outcome job =
        sandbox
            .command("unshare", "--mount")
            .script(
                """
                mkdir t && mount -t tmpfs -o size=40m none t &&
                  convene --trace t -n 2 "$1" many 50000 >/dev/null && ls -A t
                """)
            .with(traced())
            .run()
            .expect(0);

    assertThat(job.notices().getFirst()).contains("trace.json could not be written: No space left");
    assertThat(job.lines()).containsExactly("logs", "report.html", "summary.json");
  }

  @Test
  void aLimitOnFileSizesDoesNotKillTheRanks(Sandbox sandbox) {
    sandbox
        .convene("--trace t -n 2")
        .script("ulimit -f 20000; exec \"$@\"")
        .with(traced(), "many", 200_000)
        .run()
        .expect(0);

    assertExact(TraceResults.in(sandbox), 200_000);
  }

  @Test
  void anEarlierTraceIsReplacedOnlyWhenAsked(Sandbox sandbox) {
    sandbox.write("t/notes.txt", "mine");
    sandbox.convene("--trace t -n 2").with(traced(), "many", 3).run().expect(0);

    Outcome refused = sandbox.convene("--trace t -n 2").with(traced(), "many", 5).run().expect(125);
    assertThat(refused.stdout()).isEmpty();
    assertThat(refused.stderr()).contains("'t' holds an earlier trace");
    assertExact(TraceResults.in(sandbox), 3);

    sandbox.convene("--trace t --trace-overwrite -n 2").with(traced(), "many", 5).run().expect(0);
    assertExact(TraceResults.in(sandbox), 5);
    assertThat(TraceResults.in(sandbox).rows("ranks", "rank")).hasSize(2);
    assertThat(sandbox.file("t/notes.txt")).hasContent("mine");
  }

  /** Every MPI at hand has a known ABI, so the library is a stand-in. */
  @Test
  void anUnknownAbiIsReportedAsUntraceable(Sandbox sandbox) {
    sandbox.write(
        "other.c", "int PMPI_Init(void) { return 7; } int MPI_Init(void) { return PMPI_Init(); }");
    sandbox.write(
        "app.c", "int MPI_Init(void *, void *); int main(void) { return MPI_Init(0, 0) - 7; }");
    Path gcc = Peers.debian("/usr/bin/gcc");
    sandbox.command(gcc, "-shared", "-fPIC", "other.c", "-o", "libother.so").run().expect(0);
    sandbox.command(gcc, "app.c", "./libother.so", "-o", "app").run().expect(0);
    Outcome job = sandbox.convene("--trace t -n 2 ./app").run().expect(0);

    assertNoReport(
        sandbox,
        job,
        "ranks 0-1 cannot be traced: ./libother.so has neither Open MPI's binary interface");
  }

  @Test
  void aStaticProgramIsReportedAsUntraceable(Sandbox sandbox) {
    sandbox.write("static.c", "int main(void) { return 0; }");
    sandbox
        .command(Peers.debian("/usr/bin/gcc"), "-static", "static.c", "-o", "app")
        .run()
        .expect(0);
    Outcome job = sandbox.convene("--trace t -n 2 ./app").run().expect(0);

    assertThat(job.notices().getFirst()).contains("'./app' is linked statically");
    assertNoReport(sandbox, job, "no call of MPI_Init went through the dynamic linker");
  }

  @Test
  void ranksThatLeftNoLogAreNamedBesideThoseThatDid(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--trace t -n 1")
            .with(traced(), "many", 1, ":", "-n", 2, "env", "-u", "LD_PRELOAD", traced(), "many", 1)
            .run()
            .expect(0);

    assertThat(job.notices().getFirst()).startsWith("convene: ranks 1-2 left no log");
    assertThat(TraceResults.in(sandbox).rows("ranks", "rank")).containsExactly("0");
  }

  @Test
  void withoutTheInterposerOnlyTracingIsRefused(Sandbox sandbox) {
    sandbox.command("cp", "-a", Checkout.INSTALLED, "a copy").run().expect(0);
    Path copy = sandbox.file("a copy/bin/convene");
    sandbox.command(copy, "--trace", "t", "-n", 2, traced(), "many", 1).run().expect(0);
    assertExact(TraceResults.in(sandbox), 1);

    sandbox.command("rm", "a copy/lib/libconvene-trace.so").run().expect(0);
    assertThat(sandbox.command(copy, "-n", 1, "true").run().expect(0).stderr()).isEmpty();
    assertThat(sandbox.command(copy, "--trace", "u", "-n", 1, traced()).run().expect(125).stderr())
        .contains("libconvene-trace.so' is missing");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "--trace-limit 1M true | --trace-limit needs --trace DIR",
        "--trace t --trace-limit 1k true | --trace-limit needs a size from 128K to 1T",
        "--trace t --trace-limit much true | --trace-limit needs a size from 128K to 1T",
        "--trace /dev/null/t true | cannot keep a trace in '/dev/null/t'",
        "--trace -n 2 true | --trace needs a name, but the option -n follows it",
        "trace | DIR is missing; see convene trace --help",
        "trace a b | 'b' is too much",
        "trace --form 1 . | unknown option '--form'; did you mean --from?",
        "trace . --form=1 | unknown option '--form'; did you mean --from?",
        "trace . --from | --from needs a value: --from TIME",
        "trace . --from --to 2 | --from needs a value: --from TIME",
        "trace . --from 1 --from soon | not 'soon'",
        "trace . | '.' holds no trace",
        "trace . --from soon | --from needs a time",
        "trace . --from 999999999h | --to must be later than --from",
        "trace . --from 2 --to 1500ms | --to must be later than --from"
      })
  void mistakes(String words, String error, Sandbox sandbox) {
    assertThat(sandbox.convene(words).run().expect(125).stderr()).contains(error).hasLineCount(1);
    assertThat(sandbox.directory()).isEmptyDirectory();
  }

  @Test
  void aJobThatNeverBeganLeavesTheDirectoryReusable(Sandbox sandbox) {
    assertThat(sandbox.convene("--trace t -n 1 ./absent").run().expect(127).notices()).hasSize(1);
    assertThat(sandbox.convene("trace t").run().expect(125).stderr()).contains("holds no trace");
    assertThat(sandbox.file("t/logs")).isEmptyDirectory();
  }

  private static Outcome onDiskOf(String size, Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can mount a small disk");
    Outcome job =
        sandbox
            .command("unshare", "--mount")
            .script(
                """
                mkdir -p t/logs && mount -t tmpfs -o "size=$1" none t/logs &&
                  convene --trace t -n 2 "$2" many 50000
                """)
            .with(size, traced())
            .run()
            .expect(0);
    assertThat(job.lines()).containsExactlyInAnyOrder("done 0 of 2", "done 1 of 2");
    return job;
  }

  private static void assertExact(TraceResults results, int rounds) {
    for (int rank = 0; rank < 2; rank++) {
      assertThat(results.calls(rank))
          .containsEntry("MPI_Send", rounds + "/" + 8 * rounds)
          .containsEntry("MPI_Irecv", rounds + "/" + 8 * rounds)
          .containsEntry("MPI_Wait", rounds + "/0");
    }
  }

  private static void assertNoReport(Sandbox sandbox, Outcome job, String reason) {
    assertThat(job.notices().getLast()).startsWith("convene: no report: ").contains(reason);
    assertThat(sandbox.file("t").toFile().list()).containsExactly("logs");
  }
}
