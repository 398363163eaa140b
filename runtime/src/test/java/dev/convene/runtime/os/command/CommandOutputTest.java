package dev.convene.runtime.os.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Real commands that write much, fail, or leave a child behind. */
class CommandOutputTest {
  @Test
  void outputLargerThanAPipeIsWhole() throws IOException {
    assertThat(shell("seq 200000").lines()).hasSize(200_000).endsWith("200000");
  }

  @Test
  void aFailureQuotesTheLastLineOfEitherStream() {
    assertThatThrownBy(() -> shell("echo first; echo last >&2; exit 3"))
        .hasMessage("sh exited with code 3: last");
  }

  @Test
  void aChildThatKeepsTheOutputOpenIsNotWaitedFor() throws IOException {
    long pid = Long.parseLong(shell("sleep 60 & echo $!"));

    ProcessHandle child = ProcessHandle.of(pid).orElseThrow();
    assertThat(child.destroy()).isTrue();
  }

  private static String shell(String script) throws IOException {
    return CommandOutput.of(List.of("sh", "-c", script), Map.of("PATH", "/usr/bin:/bin"));
  }
}
