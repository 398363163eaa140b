package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The check of a batch file before its first job: its progress and its limits. */
@Sandboxed
class BatchCheckTest {
  private static final int MAX_JOBS = 1_000_000;
  private static final int MAX_BYTES = 64 << 20;
  private static final String BAD_LINE = "-n x true\n";
  private static final String BAD_COUNT = "-n needs a whole number from 1 to 999999999, not 'x'";
  private static final String ONE_BAD =
      "convene: no job was run, since 1 line cannot be understood";

  /** Runs a copy of the command that has a heap of 256 MB. */
  private static final String WITH_SMALL_HEAP =
      """
      cp -R "$1/bin" "$1/conf" .; ln -s "$1/lib" "$1/runtime" .
      printf '%s\\n' -Xmx256m "-Xlog:gc+init:file=$PWD/heap" >>conf/jvm.options
      bin/convene batch jobs
      """;

  @Test
  void aLongCheckShowsProgressOnlyOnATerminal(Sandbox sandbox) {
    Running pipedHosts = holdCheck(sandbox, "piped", BAD_LINE);
    Running piped = sandbox.convene("batch piped").start();
    Await.until("the check to wait", () -> Files.exists(sandbox.file("piped.open")));
    // This check starts later, so the piped one has lasted longer when this one shows progress.
    Running shownHosts = holdCheck(sandbox, "shown", BAD_LINE);
    Terminal terminal = sandbox.terminal().enter("convene batch shown");

    // The first line has 12 of the file's 57 bytes.
    terminal.awaitLine("checking the batch file: 21%");
    pipedHosts.finish().expect(0);
    shownHosts.finish().expect(0);

    assertThat(piped.finish().expect(125).stderr())
        .isEqualTo("convene: piped, line 3: " + BAD_COUNT + "\n" + ONE_BAD + "\n");
    assertThat(terminal.awaitPrompt().screen())
        .containsExactly(
            "ready> convene batch shown",
            "convene: shown, line 3: " + BAD_COUNT,
            ONE_BAD,
            "ready>");
  }

  @Test
  void progressIsRemovedBeforeTheWarnings(Sandbox sandbox) {
    Running hosts = holdCheck(sandbox, "shown", "-n 1 echo >\n");
    Terminal terminal = sandbox.terminal().enter("convene batch -q shown");

    terminal.awaitLine("checking the batch file: \\d+%");
    hosts.finish().expect(0);

    List<String> screen = terminal.awaitPrompt().screen();
    assertThat(screen.get(1)).startsWith("convene: shown, line 3: '>' goes to the program");
    assertThat(screen).contains(">").noneMatch(line -> line.contains("checking"));
  }

  @Test
  void everyBadLineCountsEvenIfItRepeats(Sandbox sandbox) {
    sandbox.write("jobs", "true\ntrue\n" + "--timeot 1 true\n".repeat(2) + "--wdri a true\n");

    assertThat(sandbox.convene("batch jobs").run().expect(125).notices())
        .containsExactly(
            "convene: jobs, line 3: unknown option '--timeot'; did you mean --timeout?",
            "convene: jobs, line 4: unknown option '--timeot'; did you mean --timeout?",
            "convene: jobs, line 5: unknown option '--wdri'; did you mean --wdir?",
            "convene: no job was run, since 3 lines cannot be understood");
  }

  @Test
  @Tag("long")
  void theMostJobsAreCheckedToTheLast(Sandbox sandbox) throws IOException {
    writeJobs(sandbox, MAX_JOBS, i -> "-n 1 -x SEED=" + i + " --wdir run" + i + " ./sim\n");

    assertThat(checkWithSmallHeap(sandbox))
        .containsExactly("convene: jobs, line 1000000: " + BAD_COUNT, ONE_BAD);
  }

  @Test
  @Tag("long")
  void oneMoreJobIsRefused(Sandbox sandbox) throws IOException {
    writeJobs(sandbox, MAX_JOBS + 1, i -> "true\n");

    assertThat(checkWithSmallHeap(sandbox))
        .containsExactly(
            "convene: a batch file may hold up to 1000000 jobs; split it, or give it on stdin");
  }

  @Test
  @Tag("long")
  void theLargestFileIsCheckedToItsEnd(Sandbox sandbox) throws IOException {
    int lines = writeBytes(sandbox, MAX_BYTES);

    assertThat(checkWithSmallHeap(sandbox))
        .containsExactly("convene: jobs, line " + lines + ": " + BAD_COUNT, ONE_BAD);
  }

  @Test
  @Tag("long")
  void oneMoreByteIsRefused(Sandbox sandbox) throws IOException {
    writeBytes(sandbox, MAX_BYTES + 1);

    assertThat(checkWithSmallHeap(sandbox))
        .containsExactly("convene: 'jobs' is larger than the limit of 64 MiB");
  }

  /**
   * Writes a batch file whose second line names a FIFO as its hostfile. The check waits there until
   * the returned writer's stdin ends. The writer then leaves a plain file, for the job to read.
   */
  private static Running holdCheck(Sandbox sandbox, String name, String lastLine) {
    sandbox.write(name, "-n 1 true 1\n-n 1 --hostfile " + name + ".hosts true 2\n" + lastLine);
    sandbox.command("mkfifo", name + ".hosts").run().expect(0);
    return sandbox
        .shell(
            """
            exec >"$1.hosts"; touch "$1.open"; cat
            rm "$1.hosts"; echo localhost | tee "$1.hosts"
            """)
        .with(name)
        .start();
  }

  /** Writes distinct jobs that fill exactly this size, and returns their number. */
  private static int writeBytes(Sandbox sandbox, int size) throws IOException {
    int width = 128;
    int lines = size / width;
    int firstWidth = size - (lines - 2) * width - BAD_LINE.length();
    writeJobs(
        sandbox,
        lines,
        i -> {
          String start = "-n 2 ./sim --seed " + i + " ";
          return start + "a".repeat((i == 1 ? firstWidth : width) - start.length() - 1) + "\n";
        });
    assertThat(sandbox.file("jobs")).hasSize(size);
    return lines;
  }

  /** The last of the lines is bad, so that none is run. */
  private static void writeJobs(Sandbox sandbox, int lines, IntFunction<String> line)
      throws IOException {
    try (Writer file = Files.newBufferedWriter(sandbox.file("jobs"))) {
      for (int number = 1; number < lines; number++) {
        file.write(line.apply(number));
      }
      file.write(BAD_LINE);
    }
  }

  private static List<String> checkWithSmallHeap(Sandbox sandbox) {
    Outcome batch =
        sandbox
            .shell(WITH_SMALL_HEAP)
            .with(Checkout.INSTALLED)
            .limit(Duration.ofMinutes(5))
            .run()
            .expect(125);
    assertThat(sandbox.file("heap")).content().contains("Heap Max Capacity: 256M");
    return batch.stderr().lines().toList();
  }
}
