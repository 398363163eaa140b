package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Keys and prompts in a real terminal, under an interactive shell. */
@Sandboxed
class TerminalTest {
  /** Rank 1 asks the terminal for a secret, as ssh or sudo would, while rank 0 runs on. */
  private static final String ASKS =
      """
      if ((PMIX_RANK == 0)); then exec await answered; fi
      stty -echo </dev/tty
      echo Password: >/dev/tty
      read -r secret </dev/tty
      stty echo </dev/tty
      echo "got ${#secret} letters"
      touch answered
      """;

  @Test
  void linesOfCShowAsTheyArePrinted(Sandbox sandbox) {
    Terminal terminal =
        sandbox.terminal().enter("convene -n 1 " + Programs.c("buffered", List.of()));

    terminal.awaitLine("working").press("Enter").awaitPrompt().assertStatus(0);
  }

  @Test
  void ctrlCEndsTheJobAndTheScriptAroundIt(Sandbox sandbox) {
    sandbox.write(
        "jobs", "convene -n 2 bash -c 'echo up $PMIX_RANK; exec sleep 600'; touch went-on");
    Terminal terminal = sandbox.terminal().enter("bash jobs").awaitLine("up 0").awaitLine("up 1");

    terminal.press("C-c").awaitPrompt().assertStatus(130);

    assertThat(sandbox.file("went-on")).doesNotExist();
    assertThat(sandbox.processes("sleep")).isEmpty();
    assertThat(sandbox.tmp()).isEmptyDirectory();
  }

  @Test
  void ctrlZStopsEveryRankAndFgContinuesThem(Sandbox sandbox) {
    Terminal terminal = sandbox.terminal().enter("convene -n 2 sleep 600");
    Await.until("both ranks", () -> sandbox.processes("sleep").size() == 2);
    List<ProcessHandle> ranks = sandbox.processes("sleep");

    for (int round = 0; round < 2; round++) {
      terminal.press("C-z");
      Await.until("the ranks to stop", () -> ranks.stream().allMatch(ProcFs::isStopped));
      terminal.awaitPrompt().assertStatus(148).enter("fg");
      Await.until("the ranks to go on", () -> ranks.stream().allMatch(ProcFs::isAsleep));
    }

    terminal.press("C-c").awaitPrompt().assertStatus(130);
  }

  @Test
  void rankZeroReadsWhatIsTyped(Sandbox sandbox) {
    sandbox.write(
        "rank", "((PMIX_RANK)) && exit; printf 'Name? '; read -r name; echo \"hello $name\"");
    Terminal terminal = sandbox.terminal().enter("convene -n 2 bash rank");

    terminal.awaitLine("Name\\?").enter("Ada").awaitLine("hello Ada").awaitPrompt().assertStatus(0);
  }

  @Test
  void anyRankMayAskForAPassword(Sandbox sandbox) {
    Terminal terminal = ask(sandbox, "convene -n 2 bash asks");

    terminal.enter("sesame").awaitLine("got 6 letters").awaitPrompt().assertStatus(0);

    assertThat(terminal.toString()).doesNotContain("sesame");
  }

  @Test
  void ctrlCAtARanksPromptEndsTheJobAndTheScriptAroundIt(Sandbox sandbox) {
    sandbox.write("jobs", "convene -n 2 bash asks; touch went-on");

    ask(sandbox, "bash jobs").press("C-c").awaitPrompt().assertStatus(130);

    assertThat(sandbox.file("went-on")).doesNotExist();
    assertThat(sandbox.processes("await")).isEmpty();
  }

  @Test
  void ctrlZAtARanksPromptStopsTheJobAndFgReturnsToIt(Sandbox sandbox) {
    Terminal terminal = ask(sandbox, "convene -n 2 bash asks");

    terminal.press("C-z").awaitPrompt().assertStatus(148);
    terminal.enter("fg").awaitLine("convene -n 2 bash asks");

    terminal.enter("sesame").awaitLine("got 6 letters").awaitPrompt().assertStatus(0);
  }

  @Test
  void rankThatNeedsTheTerminalInTheBackgroundWaitsForFg(Sandbox sandbox) {
    sandbox.write("rank", "((PMIX_RANK)) || exit 0; read -r name </dev/tty; echo \"hello $name\"");
    Terminal terminal = sandbox.terminal().enter("convene -n 2 bash rank &");

    terminal
        .awaitLine(".*convene: rank 1 waits for the terminal.*")
        .enter("fg")
        .awaitLine("convene -n 2 bash rank");

    terminal.enter("Ada").awaitLine("hello Ada").awaitPrompt().assertStatus(0);
  }

  @Test
  void scriptInTheBackgroundIsNeverStopped(Sandbox sandbox) {
    sandbox.write(
        "twice",
        "for i in 1 2; do convene -n 2 bash -c \"echo job $i up; await go$i\"; done; echo both done");
    Terminal terminal = sandbox.terminal().enter("bash twice &");

    for (int job = 1; job <= 2; job++) {
      terminal.awaitLine(".*job " + job + " up").enter("touch go" + job);
    }

    assertThat(terminal.awaitLine(".*both done").enter("wait").assertStatus(0).toString())
        .doesNotContain("Stopped");
  }

  @Test
  void closingTheTerminalEndsTheJob(Sandbox sandbox) {
    Terminal terminal = sandbox.terminal().enter("convene -n 2 sleep 600");
    Await.until("both ranks", () -> sandbox.processes("sleep").size() == 2);

    terminal.hangUp();

    sandbox.awaitNoProcess();
    sandbox.assertNothingLeft();
  }

  private static Terminal ask(Sandbox sandbox, String command) {
    sandbox.write("asks", ASKS);
    return sandbox.terminal().enter(command).awaitLine("Password:");
  }
}
