package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.junit.jupiter.api.Test;

/** The most programs of a job, from a command line and from a file. */
class ProgramLimitTest {
  private static final String REFUSAL = "a job may have 10000 programs at most";

  private final Shell shell = new Shell();

  @Test
  void onACommandLine() throws JobException {
    String line = "-n 1 p" + " : -n 1 p".repeat(9_999);

    assertThat(shell.parse(line).spec().apps().size()).isEqualTo(10_000);
    shell.assertRefuses(line + " : -n 1 p", REFUSAL);
  }

  @Test
  void inAnAppFile() throws JobException {
    String lines = "-n 1 p\n".repeat(10_000);

    assertThat(shell.file("f", lines).parse("--app f").spec().apps().size()).isEqualTo(10_000);
    shell.file("f", lines + "-n 1 p").assertRefuses("--app f", "line 10001: " + REFUSAL);
  }
}
