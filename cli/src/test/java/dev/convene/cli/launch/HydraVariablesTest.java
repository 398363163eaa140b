package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A variable of Intel's or MPICH's launcher is honoured, or earns one warning. */
class HydraVariablesTest {
  private final Shell shell = new Shell();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      I_MPI_HYDRA_PMI_CONNECT=alltoall         | nothing like it
      I_MPI_JOB_ABORT_SIGNAL=9                 | nothing like it
      I_MPI_PIN_DOMIAN=core                    | nothing like it
      I_MPI_GTOOL=gdb:0                        | nothing like it
      HYDRA_PROXY_RETRY_COUNT=3                | nothing like it
      I_MPI_HYDRA_BOOTSTRAP=pdsh               | not 'pdsh'
      I_MPI_HYDRA_TOPOLIB=ipl                  | from Linux
      I_MPI_HYDRA_DEBUG=on                     | --verbose
      I_MPI_PERHOST=allcores                   | a number
      I_MPI_PIN_RESPECT_CPUSET=0               | always keep
      I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=yes  | -ppn
      I_MPI_PORT_RANGE=high                    | not 'high'
      I_MPI_OFFLOAD_CELL=tile                  | GPUs
      HYDRA_MEMBIND=interleave                 | --mem-bind
      I_MPI_PMI_LIBRARY=/usr/lib64/libpmi.so.0 | its own client
      """)
  void warnsOnceWhereverItIsSet(String variable, String reason) throws JobException {
    shell.parse(variable + " -x " + variable + " -n 1 p : -n 1 q");
    Shell byOption = new Shell();
    byOption.parse("-genv " + variable + " p");
    Shell byVariable = new Shell();
    byVariable.parse(variable + " p");

    assertThat(shell.warnings).isEqualTo(byOption.warnings).isEqualTo(byVariable.warnings);
    assertThat(shell.warnings)
        .singleElement()
        .asString()
        .startsWith(variable.split("=", 2)[0] + " is ignored: ")
        .contains(reason);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        // What Slurm sets in every allocation.
        "I_MPI_HYDRA_BOOTSTRAP=slurm I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=--external-launcher",
        "HYDRA_BOOTSTRAP=slurm HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher",
        // The library's, and another program's.
        "I_MPI_ROOT=/opt I_MPI_DEBUG=4 I_MPI_FABRICS=shm I_MPI_PMI_LIBRARY=libpmix.so HYDRA_FULL_ERROR=1",
        // What Convene does anyway.
        "I_MPI_HYDRA_ENV=all I_MPI_PIN_RESPECT_CPUSET=on I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0",
        "I_MPI_JOB_TIMEOUT=-1 I_MPI_HYDRA_BRANCH_COUNT=-1 I_MPI_HYDRA_DEBUG=0"
      })
  void saysNothing(String variables) throws JobException {
    shell.parse(variables + " p");
    assertThat(shell.warnings).isEmpty();
  }

  @Test
  void someStandForOptionsAndSelectNoDialect() throws JobException {
    ParsedJob job =
        shell.parse(
            "I_MPI_MPIEXEC_TIMEOUT=7 I_MPI_JOB_STARTUP_TIMEOUT=9 I_MPI_PORT_RANGE=5000:5001 I_MPI_HYDRA_BRANCH_COUNT=3 p");
    assertThat(job.spec().patience().timeout()).contains(Duration.ofSeconds(7));
    assertThat(job.cluster().access().startTimeout()).isEqualTo(Duration.ofSeconds(9));
    assertThat(job.cluster().access().ports()).containsExactly(5000, 5001);
    assertThat(job.cluster().access().fanOut()).isEqualTo(3);
    assertThat(shell.commandLine(List.of("p")).hydra()).isFalse();
    assertThat(shell.warnings).isEmpty();
  }

  @Test
  void anOptionCannotSetOneForConvene() throws JobException {
    assertThat(shell.parse("-genv I_MPI_JOB_TIMEOUT 5 p").spec().patience().timeout()).isEmpty();
    assertThat(shell.warnings).singleElement().asString().contains("only the ranks get it");
  }

  @Test
  void aMissingInterfaceIsKeptForAJobOnOtherHosts() throws JobException {
    assertThat(shell.parse("I_MPI_HYDRA_IFACE=absent0 -hosts own,b p").cluster().access().iface())
        .contains("absent0");
    assertThat(shell.parse("I_MPI_HYDRA_IFACE=lo p").cluster().access().iface()).contains("lo");
    assertThat(shell.warnings).isEmpty();
  }
}
