package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The completion scripts, at the prompt of a real Bash and a real zsh. */
@Sandboxed
class CompletionTest {
  /** What is typed before the Tab, and the words that the command then gets. */
  private static final Map<String, String> CASES =
      Map.ofEntries(
          Map.entry("install-m", "install-mpirun"),
          Map.entry("pool stat", "pool status"),
          Map.entry("pool status --j", "pool status --json"),
          Map.entry("completion z", "completion zsh"),
          Map.entry("-n 2 --tag-o", "-n 2 --tag-output"),
          Map.entry("-H a:2,b:2 --bind-to nu", "-H a:2,b:2 --bind-to numa"),
          Map.entry("--dialect=int", "--dialect=intel"),
          Map.entry("--timeout=5 --hold e", "--timeout=5 --hold exec"),
          Map.entry("-genv A=1 --no-con", "-genv A=1 --no-config"),
          Map.entry("-genv A 1 --no-con", "-genv A 1 --no-config"),
          Map.entry("-hostfile zebra.h", "-hostfile zebra.hosts"),
          Map.entry("--wdir zeb", "--wdir zebra.d"),
          Map.entry("-n 2 shellche", "-n 2 shellcheck"),
          Map.entry("-n 2 ./sol", "-n 2 ./solver"),
          Map.entry("./solver zebra.h", "./solver zebra.hosts"),
          Map.entry("./solver --tag-o", "./solver --tag-o"),
          Map.entry("./solver a : --tag-o", "./solver a : --tag-output"),
          Map.entry("batch jobs --retr", "batch jobs --retries"),
          Map.entry("--retr", "--retr"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bash | . <(convene completion bash)
          zsh  | convene completion zsh >_convene; fpath+=($PWD); autoload compinit; compinit -u -D
          zsh  | autoload compinit; compinit -u -D; . <(convene completion zsh)
          """)
  void tabCompletes(String shell, String setUp, Sandbox sandbox) {
    Peers.debian("/usr/bin/shellcheck");
    sandbox.shell("mkdir zebra.d; touch zebra.hosts solver; chmod +x solver").run().expect(0);
    Terminal terminal = sandbox.terminal();
    if (shell.equals("zsh")) {
      terminal.enter("clear; PS1='zsh ready> ' " + Peers.debian("/usr/bin/zsh") + " -f");
      terminal.awaitLine("zsh ready>");
    }
    terminal.enter(setUp + "; n=0; convene() { echo \"$((++n)): $*\"; }; echo set up");
    terminal.awaitLine("set up").awaitPrompt();
    int count = 0;
    for (Map.Entry<String, String> each : CASES.entrySet()) {
      String label = ++count + ": ";
      terminal.enter("convene " + each.getKey() + "\t").awaitLine(label + ".*").awaitPrompt();
      // Bash leaves a slash after a directory, and zsh removes it.
      assertThat(terminal.screen())
          .containsAnyOf(label + each.getValue(), label + each.getValue() + "/");
    }
  }

  @Test
  void shellCheckAcceptsTheScriptForBash(Sandbox sandbox) {
    Path shellcheck = Peers.debian("/usr/bin/shellcheck");
    sandbox.shell("convene completion bash | $1 -s bash -").with(shellcheck).run().expect(0);
  }

  @Test
  void anotherShellIsRefused(Sandbox sandbox) {
    assertThat(sandbox.convene("completion fish").run().expect(125).stderr())
        .contains("completion needs bash or zsh, not 'fish'");
  }
}
