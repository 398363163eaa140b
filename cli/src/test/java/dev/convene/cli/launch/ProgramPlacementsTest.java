package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs that differ in placement, on hosts of two packages with two cores of two threads. */
class ProgramPlacementsTest {
  private final Shell shell = new Shell().file("hosts", "a slots=4\nb slots=4\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      -n 1 --bind-to core p : -n 2 --bind-to none q                       | own:0-1 own own
      -n 1 --bind-to none p : -n 2 --bind-to core q                       | own own:0-1 own:2-3
      -n 1 --bind-to core p : -n 2 --bind-to hwthread q                   | own:0-1 own:2 own:3
      -n 2 --map-by package p : -n 2 --map-by core q                      | own:0-3 own:4-7 own:2-3 own:6-7
      -n 1 --map-by slot:PE=2 p : -n 2 --map-by core q                    | own:0-3 own:4-5 own:6-7
      -n 1 --map-by core p : --map-by slot:PE=2 q                         | own:0-1 own:4-7
      -n 1 --map-by slot:PE=3 p : --map-by core q                         | own:0-5 own:6-7
      -n 1 --bind-to core p : -n 1 --bind-to none q : -n 1 r              | own:0-1 own own:2-3
      -n 1 --bind-to core p : -n 1 --bind-to user:7,6 q                   | own:0-1 own:6
      --hostfile hosts -N 1 p : -N 2 q                                    | a b a a b b
      --hostfile hosts -N 1 p : --map-by ppr:1:package q                  | a b a:0-3 a:4-7 b:0-3 b:4-7
      --hostfile hosts -n 2 --map-by node p : -n 4 --map-by slot q        | a b a a a b
      -hosts a,b -ppn 1 p : -ppn 2 q                                      | a b a a b b
      -hosts a:2,b:2 -n 1 -bind-to core p : -n 2 -bind-to none q          | a:0-1 a b
      -n 1 p : -n 1 --bind-to core q                                      | own:0-1 own:2-3
      --dialect mpich -n 1 -bind-to core p : -n 1 -bind-to hwthread q     | own:0-1 own:2
      I_MPI_PIN_PROCESSOR_LIST=3,1 -hosts a,b -ppn 1 -n 1 p : -ppn 2 -n 1 q | a:3 a:1
      """)
  void places(String line, String places) throws JobException {
    assertThat(shell.places(line)).isEqualTo(places);
    assertThat(shell.warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"openmpi4, core, own own", "openmpi5, none, own:0-1 own:2-3"})
  void mpirunHasOnePlacement(String dialect, String ignored, String places) throws JobException {
    assertThat(
            shell.places("--dialect " + dialect + " -n 1 --bind-to core p : -n 1 --bind-to none q"))
        .isEqualTo(places);
    assertThat(shell.warnings)
        .singleElement()
        .asString()
        .contains("--bind-to " + ignored + " is ignored");
  }

  @Test
  void someOptionsPlaceTheWholeJob() {
    shell.assertRefuses("--cpu-set 0 p : --cpu-set 1 q", "--cpu-set holds for the whole job");
    shell.assertRefuses(
        "--hostfile hosts --map-by seq p : --map-by core q", "places the whole job");
    shell.assertRefuses(
        "-n 3 --map-by core p : -n 2 --map-by slot:nooversubscribe q", "do not fit");
  }
}
