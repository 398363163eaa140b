package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Stdin goes to rank 0, and the flags of the caller's streams do not change. */
@Sandboxed
class InputTest {
  @Test
  void largeInputReachesALateRankZeroAlone(Sandbox sandbox) throws IOException {
    sandbox.shell("head -c 100M /dev/urandom >sent").run().expect(0);
    sandbox.write(
        "rank",
        "((PMIX_RANK)) || await got{1,2}; cat >part$PMIX_RANK; mv {part,got}$PMIX_RANK; await go");
    Running running = sandbox.shell("exec convene -n 3 bash rank < <(cat sent)").start();

    running.await("whole input", () -> Files.exists(sandbox.file("got0")));
    assertThat(running.peakMegabytes()).isLessThan(100);
    sandbox.touch("go");
    running.finish().expect(0);

    assertThat(Files.mismatch(sandbox.file("sent"), sandbox.file("got0"))).isEqualTo(-1);
    assertThat(sandbox.file("got1")).isEmptyFile();
    assertThat(sandbox.file("got2")).isEmptyFile();
  }

  @Test
  void inputThatNoRankReadsStaysForTheCaller(Sandbox sandbox) {
    Outcome loop =
        sandbox.shell("seq 3 | while read -r i; do convene -n 1 echo job $i; done").run().expect(0);

    assertThat(loop.lines()).containsExactly("job 1", "job 2", "job 3");
  }

  @Test
  void closedStreamsAreNotTakenForOtherFiles(Sandbox sandbox) {
    sandbox
        .shell("convene -n 1 bash -c 'cat >read; echo out; echo err >&2' <&- >&- 2>&-")
        .run()
        .expect(0);

    assertThat(sandbox.file("read")).isEmptyFile();
  }

  @Test
  void pipesKeepTheirFlags(Sandbox sandbox) {
    sandbox.shell(": | watch-streams 2> >(cat >&2) | cat").run().expect(0);

    assertStreamsUnchanged(sandbox);
  }

  @Test
  void terminalKeepsItsFlagsAndModes(Sandbox sandbox) {
    sandbox.terminal().enter("watch-streams; echo status $?").awaitLine("status 0");

    assertStreamsUnchanged(sandbox);
  }

  private static void assertStreamsUnchanged(Sandbox sandbox) {
    Path before = sandbox.file("before");
    assertThat(before).content().contains("flags:");
    assertThat(sandbox.file("during")).hasSameTextualContentAs(before);
    assertThat(sandbox.file("after")).hasSameTextualContentAs(before);
  }
}
