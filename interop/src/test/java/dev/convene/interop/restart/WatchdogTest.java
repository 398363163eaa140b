package dev.convene.interop.restart;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --watchdog} with real processes. The simulator tests its timing. */
@Sandboxed
class WatchdogTest {
  @Test
  void aSilentJobIsExplainedAndEnded(Sandbox sandbox) {
    Outcome job = sandbox.convene("-q -n 2 --watchdog 500ms sleep 600").run().expect(124);

    assertThat(job.stderr())
        .containsSubsequence("this is where the ranks are", "ranks 0-1", "the watchdog ended");
  }

  @Test
  void aWarningEndsNothingAndStdoutIsATerminal(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 1 --watchdog-warn 200ms")
            .script("await go; test -t 1 && test -f $CONVENE_HEARTBEAT && echo passed")
            .start()
            .awaitStderr("no rank has made progress for 0.2 s");
    sandbox.touch("go");

    assertThat(job.finish().expect(0).lines()).containsExactly("passed");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"touch $CONVENE_HEARTBEAT", "printf ."})
  void oneRanksSignsKeepTheJobAlive(String sign, Sandbox sandbox) {
    String rank = "for _ in {1..40}; do ((CONVENE_RANK)) || " + sign + "; sleep 0.2; done";

    Outcome job = sandbox.convene("-n 2 --tag-output --watchdog 3s").script(rank).run().expect(0);

    assertThat(job.stderr()).isEmpty();
  }

  @Tag("long")
  @Test
  void aSuspendedJobIsNotHungButOneWithAStoppedRankIs(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 2 --watchdog 2s")
            .script("echo $$ >pid.$CONVENE_RANK; echo up; kill -STOP $$; exec sleep 600")
            .start()
            .awaitLines(2);
    sandbox.command("sleep", 6).run().expect(0);
    assertThat(job.stderr()).isEmpty();

    sandbox.shell("kill -CONT $(cat pid.0)").run().expect(0);

    assertThat(job.finish().expect(124).stderr()).contains("the watchdog ended");
  }
}
