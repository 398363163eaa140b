package dev.convene.cli.launch;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RendezvousOptionsTest {
  private static final String SECRET = "0123456789abcdef".repeat(2);
  private static final String RIGHT = "--rendezvous a:7 --host-count 3 --secret-file s ";

  private final Shell shell =
      new Shell()
          .file("s", SECRET)
          .file("short", SECRET.substring(1) + " \n\n")
          .file("large", "x".repeat(4097));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          -H a,b                   | -H is not for a job with --rendezvous
          --hostfile s             | --hostfile is not for a job with --rendezvous
          --pool p                 | --pool is not for a job with --rendezvous
          --starter ssh            | --starter is not for a job with --rendezvous
          --secret-file short      | 'short' is too short: it has 31 of the 32 bytes
          --secret-file large      | is over the 4096 bytes
          --host-count 0           | from 1 to 10000
          --host-count 10001       | from 1 to 10000
          --host-index 3           | from 0 to 2 for --host-count 3
          --rendezvous a           | needs HOST:PORT
          --rendezvous a:65536     | needs HOST:PORT
          --rendezvous :7          | needs HOST:PORT
          --rendezvous fd00::1:7   | needs HOST:PORT
          --rendezvous http://a:7  | needs HOST:PORT
          --rendezvous localhost:7 | every host would take localhost for itself
          """)
  void aMistakeIsNamed(String option, String error) {
    assertThatThrownBy(() -> read(RIGHT + option)).hasMessageContaining(error);
  }

  @Test
  void eachOptionNeedsTheOthers() {
    assertThatThrownBy(() -> read("--host-index 1"))
        .hasMessage("--host-index needs --rendezvous HOST:PORT");
    assertThatThrownBy(() -> read("--rendezvous a:7")).hasMessageContaining("needs --secret-file");
    assertThatThrownBy(() -> read("--rendezvous a:7 --secret-file s"))
        .hasMessageContaining("needs --host-count");
  }

  @Test
  void theFlagOverridesKubernetesIndex() throws JobException {
    assertThat(read(RIGHT).hostIndex()).isEmpty();
    shell.variables.put("JOB_COMPLETION_INDEX", "2");
    assertThat(read(RIGHT).hostIndex()).hasValue(2);
    assertThat(read(RIGHT + "--host-index 0").hostIndex()).hasValue(0);
    assertThatThrownBy(() -> read(RIGHT + "--host-count 2"))
        .hasMessageStartingWith("JOB_COMPLETION_INDEX needs");
    assertThat(read(RIGHT + "--rendezvous [fd00::1]:7").rendezvous().host()).isEqualTo("fd00::1");
  }

  @Test
  void aTextSecretIsTheSameHoweverItWasSavedAndABinaryOneKeepsEveryByte() throws JobException {
    for (String saved :
        List.of(SECRET + "\n", "\ufeff" + SECRET + "\r\n", " " + SECRET + "\t\n\n")) {
      shell.file("s", saved);
      assertThat(read(RIGHT).rendezvous().secret()).isEqualTo(SECRET.getBytes(US_ASCII));
    }
    shell.file("s", "\1".repeat(31) + "\n");
    assertThat(read(RIGHT).rendezvous().secret()).hasSize(32);
  }

  @Test
  void theHostsThatHaveMetTakeThePlaceOfAnAllocation() throws JobException {
    shell.variables.put("SLURM_JOB_ID", "1");
    shell.variables.put("SLURM_JOB_NODELIST", "x,y");
    shell.variables.put("SLURM_TASKS_PER_NODE", "1(x2)");
    assertThat(hostsOf("")).isEqualTo("b:4 own:4 a:4");
    assertThat(hostsOf("--default-slots 3 -n 4")).isEqualTo("b:3 own:1");
    assertThat(hostsOf("-N 1 --nolocal")).isEqualTo("b:1 a:1");
    assertThat(hostsOf("-N 2 --max-restarts 1 --spare-hosts 1")).isEqualTo("b:2 own:2");
  }

  @Test
  void theCheckBeforeHostsMeetLeavesTheirFilesUnread() throws JobException {
    // This shell has no such file, so an attempt to read it would fail.
    JobCheck.check(line(RIGHT + "--rankfile pipe"), 3);
    JobCheck.check(line(RIGHT + "--map-by seq:file=pipe"), 3);
    assertThatThrownBy(() -> JobCheck.check(line(RIGHT + "--rankfile pipe --timeout soon"), 3))
        .hasMessageStartingWith("--timeout needs");
  }

  @ParameterizedTest
  @CsvSource({"pool start b, own:3", "'pool start b -H a:*,c:2', a:3 c:2", "batch jobs, own:3"})
  void aPoolsHostsWithNoSlotsOfTheirOwnGetTheDefault(String command, String wanted)
      throws JobException {
    CommandLine line = shell.commandLine(TextFile.words(command + " --default-slots 3"));

    assertThat(ParsedJob.cluster(line, shell.warnings::add).hosts())
        .map(host -> host.name() + ":" + host.slots().orElse(0))
        .containsExactly(wanted.split(" ", -1));
  }

  private String hostsOf(String options) throws JobException {
    List<HostEntry> met = Stream.of("b", "own", "a").map(HostEntry::of).toList();
    ParsedJob job = ParsedJob.of(line(RIGHT + options), met, shell.warnings::add);
    assertThat(job.cluster().hosts()).extracting(HostEntry::name).containsExactly("b", "own", "a");
    assertThat(job.cluster().access().engine()).isEqualTo(Access.Engine.SSH);
    Placement placement = shell.plan(job).placement();
    StringBuilder text = new StringBuilder();
    for (int host = 0; host < placement.hostCount(); host++) {
      text.append(placement.hosts().get(host).name() + ":" + placement.sizeOn(host) + " ");
    }
    return text.toString().strip();
  }

  private RendezvousOptions read(String options) throws JobException {
    return RendezvousOptions.of(line(options));
  }

  private CommandLine line(String options) throws JobException {
    return shell.commandLine(TextFile.words(options + " x"));
  }
}
