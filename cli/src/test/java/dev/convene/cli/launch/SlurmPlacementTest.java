package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where ranks go in a Slurm allocation that has a distribution, or several components. */
class SlurmPlacementTest {
  private static final Map<String, String> PLAIN =
      Map.of("SLURM_JOB_ID", "7", "SLURM_JOB_NODELIST", "a,b", "SLURM_TASKS_PER_NODE", "3,2");

  private static final Map<String, String> HETEROGENEOUS =
      Map.of(
          "SLURM_JOB_ID", "7",
          "SLURM_JOB_NODELIST", "a",
          "SLURM_TASKS_PER_NODE", "2",
          "SLURM_HET_SIZE", "2",
          "SLURM_JOB_NODELIST_HET_GROUP_0", "a",
          "SLURM_TASKS_PER_NODE_HET_GROUP_0", "2",
          "SLURM_JOB_NODELIST_HET_GROUP_1", "b,c",
          "SLURM_TASKS_PER_NODE_HET_GROUP_1", "2(x2)");

  private final Shell shell = new Shell();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SLURM_DISTRIBUTION=cyclic p                                    | a b a b a |
          SLURM_DISTRIBUTION=cyclic:block,Pack -n 3 p                    | a b a     |
          SLURM_DISTRIBUTION=cyclic --dialect hydra p                    | a b a b a |
          SLURM_DISTRIBUTION=block:cyclic p                              | a a a b b |
          SLURM_DISTRIBUTION=*:cyclic p                                  | a a a b b |
          SLURM_DISTRIBUTION=cyclic SLURM_STEP_ID=0 p                    | a a a b b |
          SLURM_DISTRIBUTION=cyclic --map-by slot p                      | a a a b b |
          SLURM_DISTRIBUTION=cyclic -N 2 p                               | a a b b   |
          SLURM_DISTRIBUTION=cyclic OMPI_MCA_rmaps_base_mapping_policy=slot p | a a a b b |
          SLURM_DISTRIBUTION=plane=2 p                                   | a a a b b | 'plane=2' is not applied
          SLURM_DISTRIBUTION=arbitrary p                                 | a a a b b | 'arbitrary' is not applied
          SLURM_DISTRIBUTION=arbitrary --map-by node p                   | a b a b a |
          """,
      quoteCharacter = '`')
  void distribution(String line, String hosts, String warning) throws JobException {
    shell.variables.putAll(PLAIN);

    assertPlaces(line, hosts, warning);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          p                                                              | a a b b c c |
          p : q                                                          | a a b b c c |
          -n 1 p : -n 3 p                                                | a b b c     |
          -n 1 p : -n 1 q : -n 1 r                                       | a a b       |
          -H c p : -H a:2 q                                              | c a a       |
          SLURM_DISTRIBUTION_HET_GROUP_0=cyclic SLURM_DISTRIBUTION_HET_GROUP_1=cyclic p : q | a a b c b c |
          SLURM_DISTRIBUTION_HET_GROUP_1=cyclic p                        | a a b b c c | for a component is not applied
          """)
  void components(String line, String hosts, String warning) throws JobException {
    shell.variables.putAll(HETEROGENEOUS);

    assertPlaces(line, hosts, warning);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SLURM_HET_SIZE=many p                      | not a number of components
          SLURM_HET_SIZE=129 p                       | not a number of components
          SLURM_HET_SIZE=3 p                         | SLURM_JOB_NODELIST_HET_GROUP_2 names no host
          SLURM_TASKS_PER_NODE_HET_GROUP_1=2 p       | SLURM_JOB_NODELIST_HET_GROUP_1: SLURM_TASKS_PER_NODE does not
          """)
  void damagedComponentsAreRefused(String line, String complaint) {
    shell.variables.putAll(HETEROGENEOUS);

    shell.assertRefuses(line, complaint);
  }

  private void assertPlaces(String line, String hosts, String warning) throws JobException {
    assertThat(shell.places(line)).isEqualTo(hosts);
    if (warning == null) {
      assertThat(shell.warnings).isEmpty();
    } else {
      assertThat(shell.warnings).singleElement().asString().contains(warning);
    }
  }
}
