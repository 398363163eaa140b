package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a dialect is chosen, and what it warns of. Interop compares each with its launcher. */
class DialectDefaultsTest {
  private final Shell shell = new Shell().file("counts", "a:3\nb\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      -n 2 p                                             | own own                     |
      --dialect openmpi -n 2 p                           | own own                     |
      --dialect hydra -n 2 -map-by core p                | own:0-1 own:2-3             |
      --dialect mpich -n 2 -map-by core p                | own own                     |
      CONVENE_DIALECT=openmpi5 -n 3 p                    | own:0-1 own:2-3 own:4-5     |
      CONVENE_DIALECT=openmpi5 --dialect openmpi -n 1 p  | own                         |
      CONVENE_DIALECT=OpenMPI4 -l -n 2 p                 | own:0-1 own:2-3             |
      --dialect intel -n 2 p                             | own:0-3 own:4-7             |
      I_MPI_PIN=0 --dialect intel -n 2 p                 | own own                     |
      I_MPI_PIN_PROCESSOR_LIST=3,1 --dialect openmpi4 -n 2 p | own:3 own:1             |
      --dialect intel -n 2 -bind-to core p               | own:0-3 own:4-7             | -bind-to is ignored
      I_MPI_PIN=0 --dialect intel -f counts -n 5 p       | a a a a b                   | the counts in -f are ignored
      I_MPI_PIN=0 --dialect intel -machinefile counts -ppn 1 p | a a a b               | -ppn is ignored
      I_MPI_PIN=0 --dialect intel -machine counts p      | a a a b                     |
      --dialect intel -n 1 p : -n 1 -env I_MPI_PIN_PROCESSOR_LIST 1 p | own:1 own:1   |
      -n 1 -c 4 p                                        | own own own own             | -c is another name of -n
      -c 2 p                                             | own own                     |
      """)
  void places(String line, String places, @Nullable String warning) throws JobException {
    assertThat(shell.places(line)).isEqualTo(places);
    if (warning == null) {
      assertThat(shell.warnings).isEmpty();
    } else {
      assertThat(shell.warnings).singleElement().asString().contains(warning);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"openmpi4", "openmpi5", "intel"})
  void aJobInAPoolIsNotBoundByDefault(String dialect) throws JobException {
    assertThat(shell.places("--pool x --dialect " + dialect + " -n 2 p")).isEqualTo("own own");
  }
}
