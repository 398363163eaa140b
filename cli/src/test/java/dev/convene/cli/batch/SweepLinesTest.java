package dev.convene.cli.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.BatchJobs;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a sweep's values get into its jobs, and what the check says before they run. */
class SweepLinesTest {
  private final List<String> warnings = new ArrayList<>();
  private String table = "A,note\n1,x\n2,y\n";

  @ParameterizedTest
  @ValueSource(
      strings = {":", "-n", "--", "--help", "", "a b", "'", "$(id)", ">", "#", "{B}", "a=b"})
  void aValueStaysOneArgument(String value) throws JobException {
    table = "A,B\n\"" + value + "\",b\n";

    List<App> apps =
        jobs("--params t -x X={A}", "-env Y {A} {A} {A} {B} : -n 1 q {A}").getFirst().apps();

    assertThat(apps)
        .map(App::command)
        .containsExactly(List.of(value, value, "b"), List.of("q", value));
    assertThat(apps.getFirst().environment().chosen())
        .containsEntry("X", value)
        .containsEntry("Y", value);
    assertThat(warnings).noneMatch(text -> text.contains("goes to the program"));
  }

  @Test
  void theBatchsOwnOptionsGetValuesToo() throws JobException {
    List<JobSpec> jobs = jobs("--each N=1..2 -n {N} --wdir=run-{N} --name n{N}", "p");

    assertThat(jobs)
        .map(
            job ->
                job.apps().getFirst().ranks().orElseThrow()
                    + job.apps().getFirst().directory()
                    + JobOptions.of(job).name().orElseThrow())
        .containsExactly("1/home/run-1n1", "2/home/run-2n2");
  }

  @Test
  void withNoDeclaredNameBracesMeanNothing() throws JobException {
    assertThat(jobs("", "awk {print} {A}").getFirst().apps().getFirst().command())
        .containsExactly("awk", "{print}", "{A}");
    assertThat(warnings).isEmpty();
  }

  @Test
  void likelyMistakesAreToldOnce() throws JobException {
    assertThat(jobs("--params t", "p {A} {notes} ${HOME} {1,2}\nq {notes}")).hasSize(4);
    assertThat(warnings)
        .containsExactly(
            "f, line 1: '{notes}' stays as it is, since no such name is declared",
            "--params 't': no job uses '{note}'");
  }

  @Test
  void aShellGetsPlainValuesInItsScriptAndAnyAsArguments() throws JobException {
    assertThat(jobs("--each A=1.5,a/b --each 'B=x;y'", "sh -c 'p {A} \"$1\"' sh {B}")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bash run.sh -c {A}", "sh -e run.sh -config {A}", "bash --norc {A}"})
  void theArgumentsOfAScriptFileMayHaveAnyValue(String line) throws JobException {
    assertThat(jobs("--each 'A=a b'", line).getFirst().apps().getFirst().command()).endsWith("a b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --each T=1,2                    | p {U}          | none uses '{T}'
          --params t                      | p {A} {NOTE}   | declares 'note', but a job has '{NOTE}'
          --name --resume                 | p              | the option --resume follows it
          --params t                      | p              | none uses '{A}' or '{note}'
          --params t --each A=1           | p {A}          | 'A' is declared twice
          --each N=1,x,3                  | -n {N} p       | line 1: with N=x: -n needs a whole number
          --each N=3..0 --each M=1..9999999 | -n {N} p {M} | with N=0 M=1: -n needs a whole number
          --each O=timeout                | --{O} 1 p      | unknown option '--{O}'
          --each A=1 --log {A}.log        | p {A}          | --log is for the batch as a whole
          --each A=1 --output-dir out/{A} | p {A}          | --output-dir is for the batch as a whole
          --each A=a -H {A}               | p {A}          | -H is for the batch as a whole
          --each A=a,                     | --name {A} p   | --name needs 1 to 200 characters
          --each 'A=a,b;id'               | sh -c 'p {A}'  | the shell would read 'b;id' as code
          --each 'A=a b'                  | env /bin/bash -l -ec 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | sh -c -- 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | bash -c -e +x 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | bash -c -o pipefail 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | bash -euo pipefail -c 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | bash --rcfile f --norc -c 'p {A}' | would read 'a b' as code
          --each 'A=a b'                  | sh wrap.sh sh -c 'p {A}' | would read 'a b' as code
          """)
  void refusedBeforeAnyJob(String options, String line, String error) {
    assertThatThrownBy(() -> jobs(options, line)).hasMessageContaining(error);
  }

  @Test
  void valuesCannotMakeAJobOfAnySize() {
    table = "A\n" + "x".repeat(1 << 20);

    assertThatThrownBy(() -> jobs("--params t", "p {A}{A}{A}{A}{A}"))
        .hasMessageContaining("its values are longer than the limit of 4 MiB");
  }

  private List<JobSpec> jobs(String options, String lines) throws JobException {
    List<String> words = TextFile.words("batch f " + options);
    Caller caller =
        new Caller(
            words, Map.of(), new int[0], "/home", "own", Limits.NONE, _ -> RawText.encode(table));
    CommandLine batch = CommandLine.parse(caller, words);
    Sweep sweep = SweepOptions.of(batch, warnings::add);
    byte[] file = RawText.encode(lines);
    new BatchFileChecker(batch, sweep).check("f", file, warnings::add);
    BatchJobs jobs = new BatchJobs(LineReader.of("f", file, 1000)::next, sweep, true);
    List<JobSpec> specs = new ArrayList<>();
    for (BatchJob job = jobs.next(); job != null; job = jobs.next()) {
      specs.add(new JobParser(batch).parse(job, _ -> {}).spec());
    }
    return specs;
  }
}
