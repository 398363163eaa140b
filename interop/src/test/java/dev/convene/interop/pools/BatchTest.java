package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code convene batch}, from its file to its summary. */
@Sandboxed
class BatchTest {
  private static final String SAVED =
      """
      # a sweep
      -n 1 printf [%s] 'größe 1' "$HOME" * # no expansion

      -n 1 printf [%s] \\
         joined
      -n 1 printf [%s] a#b ''""";

  @Test
  void failuresAreRetriedKeptLoggedAndSummedUp(Sandbox sandbox) {
    sandbox.write(
        "jobs",
        """
        -n 2 printenv PMI_SIZE
        sh -c 'test -e tried || { touch tried; exit 1; }'
        sh -c 'echo broken >&2; exit 9'
        -n 3 true
        """);

    Outcome batch =
        sandbox
            .convene("batch -H localhost:2 -n 1 --retries 1 --output-dir a/out --log log jobs")
            .run()
            .expect(1);

    assertThat(batch.stdout()).isEmpty();
    assertThat(batch.notices()).hasSize(3);
    assertThat(batch.stderr())
        .contains("2 passed, 2 failed")
        .containsPattern("line 3 .*status 9.*see a/out/3-\\w{8}.try2.err")
        .containsPattern("line 4 .*status 125");
    Outcome log =
        sandbox
            .command(
                Peers.debian("/usr/bin/python3"),
                "-c",
                """
        import json
        for entry in map(json.loads, open("log")):
            out, err = (open(entry[stream]).read().split() for stream in ("stdout", "stderr"))
            print(*(entry[key] for key in ("version", "line", "attempt", "status")), *out, *err[:1])
        """)
            .run()
            .expect(0);
    assertThat(log.lines())
        .containsExactlyInAnyOrder(
            "1 1 1 0 2 2",
            "1 2 1 1 convene:",
            "1 2 2 0",
            "1 3 1 9 broken",
            "1 3 2 9 broken",
            "1 4 1 125 convene:",
            "1 4 2 125 convene:");
    sandbox.assertNothingLeft();
  }

  @Test
  void badLinesAreNamedBeforeAnythingRuns(Sandbox sandbox) {
    sandbox.write(
        "jobs", "-n 1 touch ran\n-n x true\n\necho 'open\n--nonsense true\n-n 2\n--pool p true\n");

    Outcome batch = sandbox.convene("batch --log log jobs").run().expect(125);

    assertThat(batch.notices()).hasSize(6).last().asString().contains("no job was run");
    assertThat(batch.stderr())
        .contains("jobs, line 2", "jobs, line 4", "jobs, line 5", "jobs, line 6", "jobs, line 7");
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      batch                          | usage
      batch absent                   | absent
      batch /bin/sh                  | cannot be understood
      batch /dev/zero                | limit of 64 MiB
      batch --resume jobs            | needs the --log
      batch --log --resume jobs      | --log needs a name
      batch --log jobs jobs          | not a batch's log
      batch --log later jobs         | version 2
      batch --output-dir jobs jobs   | not a directory
      batch --output dir=out jobs    | only a line can name output files
      batch --retries -1 jobs        | from 0
      batch --timeout soon -         | --timeout
      """)
  void mistakes(String words, String cause, Sandbox sandbox) {
    sandbox.write("jobs", "-n 1 touch ran\n");
    sandbox.write("later", "{\"version\":2}\n");

    assertThat(sandbox.convene(words).run().expect(125).stderr()).contains(cause);
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @Test
  void shellSyntaxCausesAWarning(Sandbox sandbox) {
    sandbox.write("jobs", "echo a > b\necho c > d\necho 2>err '<p>' '>=1'\nA=1 true\n");

    Outcome batch = sandbox.convene("batch -n 1 jobs").run().expect(1);

    assertThat(batch.lines()).containsExactlyInAnyOrder("a > b", "c > d", "2>err <p> >=1");
    assertThat(batch.notices().subList(0, 3))
        .satisfiesExactly(
            first -> assertThat(first).contains("line 1", "'>'", "sh -c"),
            second -> assertThat(second).contains("line 3", "'2>err'"),
            third -> assertThat(third).contains("line 4", "'A=1'", "-x"));
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, false, LF",
    "UTF-8, true, CRLF",
    "UTF-8, false, CR",
    "UTF-16LE, true, CRLF",
    "UTF-16BE, false, LF"
  })
  void filesAsPeopleSaveThem(Charset charset, boolean marked, String ends, Sandbox sandbox)
      throws IOException {
    String end = ends.replace("CR", "\r").replace("LF", "\n");
    Files.writeString(
        sandbox.file("jobs"), (marked ? "\uFEFF" : "") + SAVED.replace("\n", " \t" + end), charset);

    Outcome batches =
        sandbox
            .shell(
                "convene batch -H localhost:1 --log log jobs; convene batch -H localhost:1 - <jobs")
            .run()
            .expect(0);

    assertThat(batches.stdout().replace("\n", ""))
        .isEqualTo("[größe 1][$HOME][*][joined][a#b][]".repeat(2));
    assertThat(Pools.lines(sandbox, "log"))
        .map(line -> line.replaceAll(".*\"line\":(\\d+).*", "$1"))
        .containsExactlyInAnyOrder("2", "4", "6");
  }

  @Test
  void statisticsNameTheirLine(Sandbox sandbox) {
    sandbox.write("jobs", "true\n--stats true\n");

    assertThat(sandbox.convene("batch -q -n 1 jobs").run().expect(0).notices())
        .singleElement()
        .asString()
        .startsWith("convene: line 2: wall time");
  }

  @Test
  void jobsFromStdinRunAsTheyCome(Sandbox sandbox) {
    Running batch = sandbox.convene("batch -n 1 -").start();

    batch.type("echo first\n").awaitStdout("first").type("-n x true\ncat\necho last");

    Outcome outcome = batch.finish().expect(1);
    assertThat(outcome.lines()).containsExactly("first", "last");
    assertThat(outcome.stderr()).contains("3 passed, 1 failed", "stdin, line 2");
  }

  @Test
  void aReaderThatLeavesEndsTheBatchInSilence(Sandbox sandbox) {
    sandbox.write("jobs", "-n 1 seq 100000\n".repeat(500));

    assertThat(sandbox.shell("convene batch jobs | head -1").run().expect(141).stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @Test
  void aTerminalShowsProgressAndItsKeysReachTheRanks(Sandbox sandbox) {
    sandbox.write("jobs", "echo one\nfalse\nsh -c 'await go; echo three'\nsleep 600\nsleep 600\n");
    Terminal terminal = sandbox.terminal().enter("convene batch -H localhost:1 -n 1 jobs");

    terminal.awaitLine("\\[#{9}-{15}] 2/5, 1 failed, [\\d.]+ jobs/s, .* left");
    sandbox.touch("go");
    terminal.awaitLine("\\[#+-+] 3/5.*");
    Pools.awaitSleepers(sandbox, 1);
    ProcessHandle rank = sandbox.processes("sleep").getFirst();
    terminal.press("C-z");
    Await.until("the rank to stop", () -> ProcFs.isStopped(rank));
    terminal.awaitPrompt().assertStatus(148).enter("fg");
    Await.until("the rank to go on", () -> ProcFs.isAsleep(rank));
    terminal.press("C-c").awaitPrompt().assertStatus(130);

    // Only the progress bar that Ctrl-Z interrupted stays on the screen.
    assertThat(terminal.screen()).filteredOn(line -> line.contains("jobs/s")).hasSize(1);
    assertThat(terminal.screen())
        .contains("one", "three")
        .anyMatch(line -> line.contains("2 passed, 1 failed, 2 not run to the end"));
    assertThat(sandbox.processes("sleep")).isEmpty();
    assertThat(sandbox.tmp()).isEmptyDirectory();
  }
}
