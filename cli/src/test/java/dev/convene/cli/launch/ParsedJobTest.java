package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How words become programs, and which options are refused. */
class ParsedJobTest {
  private final Shell shell = new Shell();

  @Test
  void optionsEndAtTheProgram() throws JobException {
    assertThat(shell.parse("--n=2 p -n 3 --help '' : -np 1 -- -q -- :").spec().apps())
        .map(app -> app.ranks().getAsInt() + " " + app.command())
        .containsExactly("2 [p, -n, 3, --help, ]", "1 [-q, --]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      --exec-agent a p            | --exec-agent is not supported
      --hostflie f p              | did you mean --hostfile?
      --tag-output=1 p            | takes no value
      --output raw p              | 'raw' is not
      --xml --json p              | XML or JSON, but not both
      -outfile-pattern %x p       | has a % that is not
      --stdin some p              | a rank, all or none
      --stdin 2 -n 2 p            | rank 2 of a job of 2
      --dialect cray p            | mpich, intel, openmpi or hydra
      CONVENE_DIALECT=cray p      | CONVENE_DIALECT needs openmpi4
      p : : q                     | between two programs
      MPIEXEC_TIMEOUT=soon p      | MPIEXEC_TIMEOUT needs a time
      """)
  void refuses(String line, String complaint) {
    shell.assertRefuses(line, complaint);
  }

  @Test
  void hydrasWordForNoTimeout() throws JobException {
    assertThat(shell.parse("MPIEXEC_TIMEOUT=-1 p").spec().patience().timeout()).isEmpty();
  }
}
