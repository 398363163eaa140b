package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What ranks write arrives complete, unchanged and without delay. */
@Sandboxed
class OutputTest {
  @Test
  void streamsStayApartAndAreTagged(Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 2 --tag-output").script("echo out; echo err >&2").run().expect(0);

    assertThat(job.lines()).containsExactlyInAnyOrder("[0] out", "[1] out");
    assertThat(job.stderr().lines()).containsExactlyInAnyOrder("[0] err", "[1] err");
  }

  @Test
  void splitWritesMakeWholeLinesWithOneTagEach(Sandbox sandbox) {
    // The pause is longer than the time for which Convene buffers an incomplete line.
    Outcome job =
        sandbox
            .convene("-n 8 --tag-output")
            .script("printf AB; touch half$PMIX_RANK; await half{0..7}; sleep 0.3; echo CD")
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 8).mapToObj(rank -> "[" + rank + "] ABCD").toList());
  }

  @Test
  void linesThatStdioCutsAreNeverMixed(Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 4").script("exec seq -f \"$PMIX_RANK line %g\" 50000").run().expect(0);

    List<String> lines = job.lines();
    assertThat(lines).hasSize(200_000);
    for (int rank = 0; rank < 4; rank++) {
      String prefix = rank + " line ";
      assertThat(lines.stream().filter(line -> line.startsWith(prefix)).toList())
          .isEqualTo(IntStream.rangeClosed(1, 50_000).mapToObj(i -> prefix + i).toList());
    }
  }

  @Test
  void promptShowsWithoutANewline(Sandbox sandbox) {
    Running running =
        sandbox
            .convene("-n 2")
            .script("((PMIX_RANK)) && exit; printf 'Name? '; read name; echo \"hello $name\"")
            .start();

    Outcome job = running.awaitStdout("Name? ").type("Ada\n").finish().expect(0);

    assertThat(job.stdout()).isEqualTo("Name? hello Ada\n");
  }

  @Test
  void openLineIsEndedBeforeAnotherRankWrites(Sandbox sandbox) {
    Running running =
        sandbox
            .convene("-n 2")
            .script("if ((PMIX_RANK)); then await go; echo news; else printf 'Name? '; read; fi")
            .start()
            .awaitStdout("Name? ");
    sandbox.touch("go");

    Outcome job = running.awaitStdout("news").type("\n").finish().expect(0);

    assertThat(job.stdout()).isEqualTo("Name? \nnews\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-n 1", "-n 3", "-n 3 --pty"})
  void binaryOutputOfOneRankPassesUnchanged(String options, Sandbox sandbox) throws IOException {
    sandbox
        .shell(
            """
            { head -c 5000000 /dev/urandom; printf 'no newline'; } >sent
            convene $1 bash -c '((PMIX_RANK)) || cat sent' >got
            """)
        .with(options)
        .run()
        .expect(0);

    assertThat(Files.mismatch(sandbox.file("sent"), sandbox.file("got"))).isEqualTo(-1);
  }

  @Test
  void ptyShowsLinesOfCAsTheyArePrinted(Sandbox sandbox) {
    Running running = sandbox.convene("-n 1 --pty").with(Programs.c("buffered", List.of())).start();

    assertThat(running.awaitLines(1).finish().expect(0).stdout()).isEqualTo("working\n");
  }

  @Test
  void readerThatClosesThePipeEndsTheJobQuietly(Sandbox sandbox) {
    Outcome job = sandbox.shell("convene -n 2 yes | head -n 1").run().expect(141);

    assertThat(job.lines()).containsExactly("y");
    assertThat(job.stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  @Test
  void outputThatCannotBeWrittenIsAFailure(Sandbox sandbox) {
    Outcome job = sandbox.shell("convene -n 2 echo result >/dev/full").run().expect(125);

    assertThat(job.notices()).singleElement().asString().contains("stdout", "no space left");
  }
}
