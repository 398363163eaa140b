package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Intel's pinning on a host of two packages, each with two cores of two threads. */
class PinningOptionsTest {
  private final Shell shell = new Shell();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      @=on -n 2 p                                            | 0-3 4-7
      @=off @_DOMAIN=core -n 2 p                             | own own
      @_DOMAIN= -n 2 p                                       | own own
      @_PROCS=3,1 -n 2 p                                     | 3 1
      @_PROCESSOR_LIST=' 3, 1 - 0,' -n 4 p                   | 3 1 0 3
      @_PROCESSOR_LIST=0-3 @_PROCESSOR_EXCLUDE_LIST=0,2 -n 3 p | 1 3 1
      @_PROCESSOR_LIST=map=scatter @_CELL=unit -n 5 p        | 0 4 2 6 1
      @_DOMAIN=SOCKET -n 2 p                                 | 0-3 4-7
      @_DOMAIN=cache -n 1 p                                  | 0-7
      @_DOMAIN='[0X3, c0]' -n 3 p                            | 0-1 6-7 0-1
      @_DOMAIN=omp OMP_NUM_THREADS=2,4 -n 2 p                | 0-1 4-5
      @_DOMAIN=omp OMP_NUM_THREADS=1 -x OMP_NUM_THREADS=2 -n 2 p | 0-1 4-5
      @_DOMAIN=2:compact -n 2 p                              | 0-1 2-3
      @_DOMAIN=2:compact @_ORDER=scatter -n 2 p              | 0-1 4-5
      @_DOMAIN=999999999 -n 2 p                              | 0-7 0-7
      @_DOMAIN=core @_ORDER=scatter -n 4 p                   | 0-1 4-5 2-3 6-7
      @_DOMAIN=core -genv @_DOMAIN socket -n 2 p             | 0-3 4-7
      -env @_PROCESSOR_LIST=1,0 -n 2 p                       | 1 0
      -x @_DOMAIN=core -n 2 p                                | 0-1 4-5
      @_DOMAIN=core -genvnone -n 2 p                         | 0-1 4-5
      @_DOMAIN=core --unset-env @_DOMAIN -n 2 p              | own own
      @_DOMAIN=core --cpu-set 1,3 -n 2 p                     | 2-3 6-7
      @_DOMAIN=core --map-by node -n 2 p                     | 0-1 4-5
      @_DOMAIN=core --dialect openmpi -n 2 p                 | 0-1 4-5
      @_DOMAIN=core --dialect hydra -n 2 p                   | 0-1 4-5
      @=0 --bind-to none -n 1 p                              | own
      @=1 --bind-to core -n 1 p                              | 0-1
      HYDRA_BINDING=core -genv @_DOMAIN socket -n 1 p        | 0-3
      -binding pin=off -n 2 p                                | own own
      -binding pin=1 -n 2 p                                  | 0-3 4-7
      -binding map=3,-1,0-1 -n 4 p                           | 3 own 0 1
      -binding map=[3,30] -n 2 p                             | 0-1 4-5
      -binding 'cell=unit;map=bunch' -n 4 p                  | 0 1 4 5
      -binding 'cell=core; map=spread;' -n 2 p               | 0 4
      -binding 'domain=cell;cell=core;order=compact' -n 2 p  | 0 2
      -binding 'domain=2;offset=3' -n 2 p                    | 6-7 0-1
      @_ORDER=compact @_DOMAIN=node -binding domain=core -n 2 p | 0-1 2-3
      @=0 @_DOMAIN=socket -binding map=1 -n 1 p              | 1
      -host a -n 1 -env @_DOMAIN core p : -host b -n 1 -env @_PROCS 5 q : -host c -n 1 r | a:0-1 b:5 c
      @_ORDER=compact -f f -n 4 p                            | a:0-1 a:2-3 b:0-3 b:4-7
      """)
  void pins(String line, String cpus) throws JobException {
    shell.file("f", "a:2 binding=domain=core\nb:2\n");
    assertThat(places(line)).isEqualTo(cpus);
    assertThat(shell.warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      @_DOMAIN=socket --bind-to core -n 1 p       | 0-1     | @_DOMAIN is ignored: --bind-to decides
      @_DOMAIN=socket --bind-to none -n 1 p       | own     | @_DOMAIN is ignored: --bind-to decides
      @=0 --bind-to core -n 1 p                   | 0-1     | @ is ignored: --bind-to decides
      @_DOMAIN=core --map-by slot:PE=2 -n 1 p     | 0-3     | @_DOMAIN is ignored: --map-by decides
      @_DOMAIN=socket HYDRA_BINDING=core p        | 0-1     | @_DOMAIN is ignored: HYDRA_BINDING decides
      @_DOMAIN=socket --rankfile r p              | a:2-3   | @_DOMAIN is ignored: --rankfile decides
      @_DOMAIN=core @_PROCESSOR_LIST=7 -n 1 p     | 0-1     | @_PROCESSOR_LIST is ignored: @_DOMAIN overrides
      @_ORDER=scatter @_PROCESSOR_LIST=7 -n 1 p   | 7       | @_ORDER is ignored
      @_DOMAIN=omp -n 2 p                         | 0-3 4-7 | OMP_NUM_THREADS gives no number
      @_DOMAIN=sockets -n 1 p : -n 1 q            | own own | @_DOMAIN is ignored: it needs auto, omp
      @_DOMAIN=0 -n 1 p                           | own     | @_DOMAIN is ignored: it needs auto, omp
      @_DOMAIN=2:dense -n 1 p                     | own     | compact, scatter or platform
      @_DOMAIN=[3,g] -n 1 p                       | own     | hexadecimal masks
      @_DOMAIN=[3 -n 1 p                          | own     | hexadecimal masks
      @_DOMAIN=core @_ORDER=near -n 1 p           | 0-1     | @_ORDER is ignored: it needs one of bunch
      @=maybe -n 1 p                              | own     | @ is ignored: it needs one of 1, on
      @_CELL=thread -n 1 p                        | own     | it needs one of unit, core
      @_PROCESSOR_LIST='0 1' -n 1 p               | own     | such as 0,2,4-7, not '0 1'
      @_PROCESSOR_LIST=8192 -n 1 p                | own     | CPUs below 8192
      @_PROCESSOR_LIST=0-8191,0 -n 1 p            | own     | 8192 CPUs at most
      @_PROCESSOR_LIST=all:grain=0 -n 1 p         | own     | a number from 1
      @_PROCESSOR_LIST=all:map=far -n 1 p         | own     | map=bunch
      -n 1 -env @_PROCS 1 p : -n 1 -env @_PROCS 0 q | 1 1   | the pinning of program 2 is ignored
      """)
  void warnsOnce(String line, String cpus, String warning) throws JobException {
    shell.file("r", "rank 0=a slot=1\n");
    assertThat(places(line)).isEqualTo(cpus);
    assertThat(shell.warnings).singleElement().asString().contains(spell(warning));
  }

  @Test
  void aBadBindingOptionIsRefused() {
    shell.assertRefuses("-binding domain=big p", "binding", "auto, omp", "'big'");
    shell.assertRefuses("-binding 'pin=1;size=2' p", "'size=2' is not pin=, cell=");
    shell.assertRefuses("-binding map= p", "with a value");
  }

  @Test
  void pinningSelectsNoDialect() throws JobException {
    shell.variables.putAll(Map.of("I_MPI_PIN", "1", "I_MPI_PIN_DOMAIN", "core"));
    assertThat(shell.commandLine(List.of("-binding", "order=compact", "p")).hydra()).isFalse();
    assertThat(shell.commandLine(List.of("-binding", "core", "p")).hydra()).isTrue();
  }

  @Test
  void aJobInAPoolTakesACoreForEachRankAndNotTheWholeHost() throws JobException {
    assertThat(shell.parse("I_MPI_PIN=1 --pool p -n 1 p").spec().layout().binding())
        .isEqualTo(new Binding.Pinned(Map.of("I_MPI_PIN", "1", "I_MPI_PIN_DOMAIN", "core")));
  }

  private String places(String line) throws JobException {
    return shell.places(spell(line)).replace("own:", "");
  }

  private static String spell(String text) {
    return text.replace("@", "I_MPI_PIN");
  }
}
