package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupervisionOptionsTest {
  private final Shell shell = new Shell().file("ranks", "rank 0=a slot=0\nrank 1=b slot=0\n");

  @Test
  void theLastHostsAreStartedButGetNoRanks() throws JobException {
    String line = "-H a:1,b:2,c:2,d:2 --max-restarts 1 --spare-hosts 2 p";

    assertThat(shell.places(line)).isEqualTo("a b b");
    assertThat(shell.parse(line).cluster().hosts())
        .extracting(HostEntry::name)
        .containsExactly("a", "b", "c", "d");
  }

  @ParameterizedTest
  @CsvSource({"--watchdog 1m, true", "--watchdog-warn 1m, true", "--watchdog 0, false"})
  void aWatchdogImpliesAPty(String option, boolean pty) throws JobException {
    assertThat(shell.parse(option + " p").spec().streams().pty()).isEqualTo(pty);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --watchdog soon p                                       | --watchdog
      --watchdog 1m --watchdog-warn 60 p                      | a shorter time than --watchdog
      --max-restarts -1 p                                     | from 0
      --max-restarts 1 --trace t p                            | records one run
      -H a,b --spare-hosts 1 p                                | needs --max-restarts
      --max-restarts 1 --spare-hosts 1 p                      | at least 2, but the job has 1
      --max-restarts 1 --spare-hosts 1 --pool x p             | not for a pool
      --max-restarts 1 --spare-hosts 1 -rf ranks p            | rankfile
      --max-restarts 1 --spare-hosts 1 -H a p : -H b q        | with b as spare, program 2
      """)
  void refuses(String line, String words) {
    shell.assertRefuses(line, words);
  }
}
