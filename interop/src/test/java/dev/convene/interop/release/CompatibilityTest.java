package dev.convene.interop.release;

import static dev.convene.interop.release.OldPrograms.STORED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Programs and files of releases, on today's build. It needs no Git history; {@link
 * FirstReleaseTest} runs classes that were compiled against the release itself.
 */
@Sandboxed
class CompatibilityTest {
  @Test
  void oldSourcesCompileAndPrintTheSame(Sandbox sandbox) throws IOException {
    OldPrograms programs = OldPrograms.compile(sandbox, Checkout.INSTALLED);

    for (String name : OldPrograms.NAMES) {
      programs.assertRuns(name, sandbox, Checkout.INSTALLED);
    }
  }

  @Test
  void aStoredBatchResumesWithTheJobThatFailed(Sandbox sandbox) throws IOException {
    Files.copy(STORED.resolve("batch.jsonl"), sandbox.file("log"));

    sandbox.convene("batch --resume --log log").with(STORED.resolve("jobs")).run().expect(0);

    assertThat(sandbox.file("ran")).hasContent("two");
  }

  @Test
  void aStoredSweepResumesWithTheJobThatFailed(Sandbox sandbox) throws IOException {
    Files.copy(Checkout.PROGRAMS.resolve("resources/sweep-log-1.jsonl"), sandbox.file("log"));
    sandbox.write(
        "jobs",
        """
        -n 1 --name n{A} sh -c 'echo $1 $2 >>ran; test "$1 $2" != "$FAILS"' sh {A} {b}
        """);
    sandbox.write("table", "b\ngröße\nx y\n");

    sandbox.convene("batch --resume --log log --each A=01..02 --params table jobs").run().expect(0);

    assertThat(sandbox.file("ran")).hasContent("02 x y");
  }

  @Test
  void aStoredEventLogIsPrintedWhole(Sandbox sandbox) throws IOException {
    Path sample =
        Checkout.ROOT.resolve(
            "runtime/src/test/resources/dev/convene/runtime/client/log/version1.jsonl");
    sandbox.convene("pool start p").run().expect(0);
    sandbox.convene("pool stop p").run().expect(0);
    sandbox.shell("cp $1 $(find ~ -name '*.jsonl')").with(sample).run().expect(0);

    List<String> lines = sandbox.convene("pool log p").run().expect(0).lines();

    assertThat(lines).hasSize(Files.readAllLines(sample).size() + 1);
    assertThat(lines).contains("2026-01-05T09:30:00.000Z  job 1 starts ranks 0-1 on a,b");
  }
}
