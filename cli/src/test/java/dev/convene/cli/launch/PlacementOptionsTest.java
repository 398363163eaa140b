package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Layouts that prterun refuses or has no word for. The interop tests compare the others with it.
 */
class PlacementOptionsTest {
  private final Shell shell =
      new Shell().file("ranks", "rank 0=a slot=1:*\nrank 1=b slot=0:1,1:0\nrank 2=a\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      p                                                    | own own own own
      -l p                                                 | own
      --use-hwthread-cpus -N 5 p                           | own own own own own
      -H a,b -npersocket 1 p                               | a:0-3 a:4-7 b:0-3 b:4-7
      -H a,b --ppr 1:socket -n 3 p                         | a:0-3 a:4-7 b:0-3
      -H a:2,b:2 -bynode p                                 | a b a b
      -hosts a:2,b:2 --rank-by node p                      | a b a b
      -H a,b -N 2 --map-by socket:PE=2 p                   | a:0-3 a:4-7 b:0-3 b:4-7
      -H a:4,b:4 --map-by slot -N 1 p                      | a b
      --map-by ppr:2:socket --rank-by socket -bind-to core p | own:0-1 own:4-5 own:2-3 own:6-7
      --map-by core:PE=2 p                                 | own:0-3 own:4-7
      --cpus-per-proc 3 p                                  | own:0-5
      -n 2 --map-by core --bind-to package p               | own:0-3 own:0-3
      -n 2 --map-by PACK:OVERSUB --bind-to HWT p           | own:0 own:4
      --cpu-set 1,3 p                                      | own:2-3,6-7 own:2-3,6-7
      --cpu-list 3,1 --bind-to cpu-list:ordered p          | own:6-7 own:2-3
      -rf ranks p                                          | a:4-7 b:2-5 a
      -rf ranks --bind-to none -n 2 p                      | a b
      OMPI_MCA_rmaps_base_mapping_policy=slot:PE=2 p       | own:0-3 own:4-7
      OMPI_MCA_rmaps_base_mapping_policy=slot:PE=2 -N 1 p  | own
      """)
  void gives(String line, String places) throws JobException {
    assertThat(shell.places(line)).isEqualTo(places);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      --map-by cpu p                                | 'cpu' is not slot, node
      --map-by slot:PE=0 p                          | '0' is not a count
      --map-by ppr:2 p                              | cannot map by 'ppr:2'
      --map-by node:inherit p                       | 'inherit' is not
      --map-by rankfile p                           | rankfile:file=NAME
      --map-by package:PE=3 -n 1 p                  | no package has so many
      --map-by ppr:1:node -n 2 p                    | puts 1 on each node
      --map-by ppr:1:package -N 2 p                 | -N cannot go with
      --bind-to gpu p                               | cannot bind to 'gpu'
      --bind-to core:no-overload -n 5 p             | would overload the 4 cores
      --rank-by numa p                              | cannot rank by 'numa'
      --cpu-set 4 p                                 | no core 4
      -rf ranks -n 4 p                              | no place for rank 3
      -n 10000001 p                                 | more than the 10000000
      """)
  void refuses(String line, String complaint) {
    shell.assertRefuses(line, complaint);
  }

  @Test
  void tooFewSlotsAreExplained() throws JobException {
    shell.packages = 1;
    shell.assertRefuses(
        "--no-oversubscribe -n 4 p",
        "2 slots",
        "a slot is a core",
        "--use-hwthread-cpus counts the 4",
        "--oversubscribe");
    assertThat(shell.places("--no-oversubscribe --use-hwthread-cpus -n 4 p"))
        .isEqualTo("own own own own");
  }
}
