package dev.convene.cli.launch;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The order in which a rank's variables outrank each other. */
class EnvironmentOptionsTest {
  private final Shell shell = new Shell();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      p                                               | A=a AB=ab B=b
      -x A=1 -x A=2 -x A p                            | A=2 AB=ab B=b
      -env A 1 -genv A 2 p : q                        | A=1 AB=ab B=b / A=2 AB=ab B=b
      -x A=1 p : -x B=2 q                             | A=1 AB=ab B=b / A=1 AB=ab B=2
      -genvnone -x A* p                               | A=a AB=ab
      -genvlist A,B p : -envlist AB q : -envall r     | A=a B=b / AB=ab / A=a AB=ab B=b
      -envnone -genv C=1 p : q                        | C=1 / A=a AB=ab B=b C=1
      -genvnone --forward-env A*,B --exclude-env ?B p | A=a B=b
      --exclude-env * -x B p                          | B=b
      --unset-env A* p : -x AB q                      | B=b / AB=ab B=b
      --prepend-env A 1 --append-env B[,] 2 --append-env C 3 p | A=1:a AB=ab B=b,2 C=3
      -genvlist B --prefix m p                        | B=b LD_LIBRARY_PATH=/home/m/lib PATH=/home/m/bin
      -genvnone -x OMPI_MCA_a=1 --mca a 2 --mca b 3 --pmixmca c 4 p | OMPI_MCA_a=1 OMPI_MCA_b=3 PMIX_MCA_c=4
      -genvnone -x A? p                               | AB=ab
      -x C=1=2 -x D=3 --unset-env D --unset-env A -x E= p | AB=ab B=b C=1=2 E=
      HYDRA_ENV=none -genv C 1 p                      | C=1
      """)
  void gives(String line, String wanted) throws JobException {
    shell.variables.putAll(Map.of("A", "a", "AB", "ab", "B", "b"));
    assertThat(
            shell.parse(line).spec().apps().stream()
                .map(
                    app ->
                        new TreeMap<>(app.environment().variables())
                            .entrySet().stream().map(String::valueOf).collect(joining(" ")))
                .collect(joining(" / ")))
        .isEqualTo(wanted);
  }

  @Test
  void theLinesOfABatchShareTheCallersVariablesButNotTheirEdits() throws JobException {
    shell.variables.putAll(Map.of("A", "a", "B", "b"));
    CommandLine batch = shell.commandLine(List.of("batch", "jobs"));

    Environment first = environment(batch, "-x A=1 --wdir d p");
    Environment second = environment(batch, "--unset-env A p");
    Environment third = environment(batch, "p");

    assertThat(first.variables()).isEqualTo(Map.of("A", "1", "B", "b", "PWD", "/home/d"));
    assertThat(second.variables()).isEqualTo(Map.of("B", "b"));
    assertThat(third.variables()).isEqualTo(Map.of("A", "a", "B", "b"));
    assertThat(third.inherited()).isSameAs(first.inherited());
    assertThat(environment(batch, "--unset-env A q").inherited()).isSameAs(second.inherited());
    assertThat(environment(batch, "--unset-env B q").variables()).isEqualTo(Map.of("A", "a"));
  }

  private static Environment environment(CommandLine batch, String line) throws JobException {
    CommandLine job = batch.forJob(List.of(line.split(" ", -1)), word -> word);
    return ParsedJob.of(job, warning -> {}).spec().apps().getFirst().environment();
  }

  @Test
  void aMissingVariableIsNamedOnce() throws JobException {
    shell.parse("-x ABSENT -x NONE* p : q");
    assertThat(shell.warnings).containsExactly("-x ABSENT: there is no such variable to pass on");
  }

  @Test
  void warningsShowNoValue() throws JobException {
    shell.parse("PRTE_MCA_key=secret --prtemca key secret --tmpdir=secret p");
    assertThat(shell.warnings).hasSize(3).noneMatch(warning -> warning.contains("secret"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"-x =secret p", "-genv '' secret p", "--key=secret p"})
  void errorsShowNoValue(String line) {
    assertThatThrownBy(() -> shell.parse(line))
        .isInstanceOf(JobException.class)
        .hasMessageNotContaining("secret");
  }
}
