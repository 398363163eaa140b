package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.TextFile;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each setting of another launcher is done, earns one warning, or is refused with advice. */
class OtherLaunchersTest {
  private final Shell shell =
      new Shell()
          .file("hosts", "a\nb\n")
          .file(
              "tuned", "# why\n-x A=1 --mca btl self\npml = ob1\nrmaps_base_mapping_policy=node\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      -r rsh -hosts a p                              | -bootstrap ssh -bootstrap-exec rsh -hosts a p
      --rsh=/bin/ssh -hosts a p                      | -bootstrap-exec /bin/ssh -hosts a p
      -machine hosts -grr 2 p                        | -f hosts -ppn 2 p
      -hosts-group n[08-10],m p                      | -hosts n08,n09,n10,m p
      -machinelist a,b -tree-width 0 p               | -hosts a,b --no-tree p
      -branch-count 4 -dac -prepend-timestamp p      | -genvall --fan-out 4 --keep-going --timestamp-output p
      -gwdir d -n 1 p : -wdir e -n 1 q : -n 1 r      | -genvall -wdir d -n 1 p : -wdir e -n 1 q : -wdir d -n 1 r
      -prot -tune t.dat p                            | -genv I_MPI_TUNING_BIN t.dat -genv I_MPI_PRINT_PROT 1 p
      -ordered-output -noconf p                      | -genvall p
      -bootstrap srun -hosts a p                     | -bootstrap slurm -hosts a p
      --display MAP-DEVEL,bind p                     | --report-bindings p
      --rtos error-nonzero=false,timeout=1:30 p      | --keep-going --timeout 90 p
      --runtime-options stop-in-init,recoverable=0 p | --hold init p
      --stop-on-exec --get-stack-traces p            | --hold exec p
      --stream-buffering 0 p                         | --mca ompi_stream_buffering 0 p
      --initial-errhandler return p                  | --mca mpi_initial_errhandler return p
      --display-comm --display-comm-finalize p       | --mca ompi_display_comm mpi_init,mpi_finalize p
      --mca pml cm --tune tuned p                    | -x A=1 --mca btl self --mca pml cm --map-by node p
      --mca oob_tcp_if_exclude lo,docker0 p          | --iface ^lo,docker0 p
      --iface ib0 --prtemca prte_if_exclude lo p     | --iface ib0 p
      --mca oob_tcp_if_include ib0,eth0 p            | --iface ib0,eth0 p
      --mca orte_tag_output 1 p                      | --tag-output p
      --mca odls_base_sigkill_timeout 9 p            | --grace 9 p
      --mca plm_rsh_disable_qrsh 1 p                 | p
      """)
  void isDone(String theirs, String ours) throws JobException {
    ParsedJob job = shell.parse(theirs);
    ParsedJob same = shell.parse(ours);

    assertThat(job.spec()).isEqualTo(same.spec());
    assertThat(job.cluster()).isEqualTo(same.cluster());
    assertThat(job.style()).isEqualTo(same.style());
    assertThat(shell.warnings).isEmpty();
  }

  @Test
  void envexclHoldsForOneProgram() throws JobException {
    assertThat(shell.parse("A=1 -envexcl A p : q").spec().apps())
        .map(app -> app.environment().variables().containsKey("A"))
        .containsExactly(false, true);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --debug-daemons --debug-daemons                | --debug-daemons is ignored: --verbose
      --launch-agent /bin/orted                      | --launch-agent is ignored: --remote-convene
      --tmpdir=/t                                    | --tmpdir is ignored: set TMPDIR
      -membind firsttouch                            | -membind is ignored
      -trace                                         | -trace is ignored
      -bootstrap ll                                  | -bootstrap ll is ignored
      --display topo=a                               | --display topo=a is ignored
      --rtos show-progress                           | --rtos show-progress is ignored
      --mca ras_base_verbose 5                       | --mca ras_base_verbose is ignored
      --mca plm_rsh_agnet ssh                        | --mca plm_rsh_agnet is ignored
      --prtemca anything 1                           | --prtemca anything is ignored
      --mca routed binomial                          | --mca routed is ignored
      OMPI_MCA_orte_tmpdir_base=/t                   | OMPI_MCA_orte_tmpdir_base is ignored: set TMPDIR
      OMPI_MCA_rmaps_base_maping_policy=node         | OMPI_MCA_rmaps_base_maping_policy is ignored
      PRTE_MCA_anything=1                            | PRTE_MCA_anything is ignored
      OMPI_MCA_oob_tcp_if_include=eth0               | OMPI_MCA_oob_tcp_if_include is ignored: use --iface
      OMPI_MCA_plm=alps                              | OMPI_MCA_plm is ignored
      OMPI_MCA_plm=slurm                             | OMPI_MCA_plm is ignored: this is not a Slurm allocation
      I_MPI_HYDRA_IFACE=absent0                      | I_MPI_HYDRA_IFACE is ignored: this host has no interface
      MPIEXEC_PORT_RANGE=any OMPI_MCA_routed_radix=4 | MPIEXEC_PORT_RANGE is ignored
      OMPI_MCA_rmaps_base_mapping_policy=dist:span   | OMPI_MCA_rmaps_base_mapping_policy is ignored: cannot map
      OMPI_MCA_hwloc_base_binding_policy=rack        | OMPI_MCA_hwloc_base_binding_policy is ignored
      """)
  void earnsOneWarning(String words, String warning) throws JobException {
    assertThat(shell.places(words + " -n 1 p : -n 2 q")).isEqualTo("own own own");
    assertThat(shell.warnings).singleElement().asString().startsWith(warning);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "OMPI_MCA_btl=self OMPI_MCA_orte_base_help_aggregate=0 --mca pmll ob1",
        "OMPI_MCA_schizo=ompi OMPI_MCA_orte_bound_at_launch=1",
        "OMPI_COMM_WORLD_RANK=0 OMPI_MCA_orte_tmpdir_base=/tmp OMPI_MCA_orte_hnp_uri=1 OMPI_MCA_ess=x",
        "I_MPI_HYDRA_IFACE=lo"
      })
  void whatIsHonouredOrIsForTheRanksEarnsNone(String words) throws JobException {
    assertThat(shell.places(words + " -n 1 p")).isEqualTo("own");
    assertThat(shell.warnings).isEmpty();
  }

  @Test
  void anIgnoredOptionOfHydraSelectsItsDialect() throws JobException {
    assertThat(shell.places("-rmk user --hostfile hosts -n 2 p")).isEqualTo("a b");
  }

  @Test
  void aLineOfABatchHasOnlyItsOwnWarnings() throws JobException {
    shell.variables.put("PRTE_MCA_anything", "1");
    CommandLine batch = shell.commandLine(TextFile.words("batch --novm jobs"));

    ParsedJob.of(batch.forJob(List.of("--tmpdir", "t", "p"), word -> word), shell.warnings::add);

    assertThat(shell.warnings).containsExactly("--tmpdir is ignored: set TMPDIR");
  }

  @ParameterizedTest
  @CsvSource({
    "^tm, SLURM, SSH",
    "'^tm,slurm', SSH, SSH",
    "'rsh,slurm', SLURM, SSH",
    "'alps,rsh', SSH, SSH",
    "tm, PBS, PBS"
  })
  void plmListsTheStartersToUseOrNot(String list, Access.Engine underSlurm, Access.Engine outside)
      throws JobException {
    shell.variables.put("OMPI_MCA_plm", list);

    assertThat(shell.parse("-H a p").cluster().access().engine()).isEqualTo(outside);
    assertThat(shell.parse("SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a,b p").cluster().access().engine())
        .isEqualTo(underSlurm);
    assertThat(shell.warnings).isEmpty();
  }

  @Test
  void aJobOnOtherHostsKeepsTheSitesInterface() throws JobException {
    assertThat(shell.parse("I_MPI_HYDRA_IFACE=absent0 -hosts a p").cluster().access().iface())
        .contains("absent0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --nproc-per-node 2 p                  | use -N
      --nproc_per_node=2 p                  | use -N
      --ntasks-per-node 2 p                 | use -N
      -gtool x p                            | -gtool is not supported
      --rtos exec-agent=x p                 | exec-agent is not supported
      --display mop p                       | map, bind or allocation
      --tmpdir                              | --tmpdir needs a value
      --tune hosts p                        | hosts, line 1: a file for --tune has
      --timeout 1:2:3:4:5 p                 | needs a time
      --timeout 999999999d p                | needs a time
      MPIEXEC_PORT_RANGE=any -H a p         | MPIEXEC_PORT_RANGE needs ports
      HYDRA_BINDING=core --bind-to rack p   | rack
      """)
  void isRefused(String line, String advice) {
    shell.assertRefuses(line, advice);
    assertThat(shell.warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1:00:00, PT1H",
    "1d, P1D",
    "0.5d, PT12H",
    "2:05, PT125S",
    "1:2:3:4, P1DT2H3M4S",
    "2-00:00:01, P2DT1S"
  })
  void timesOfOpenMpiAndSlurm(String text, Duration time) throws JobException {
    assertThat(shell.parse("--timeout " + text + " p").spec().patience().timeout()).contains(time);
  }

  @Test
  void aHostKeepsItsPortWhenItIsSelectedOrRepeated() throws JobException {
    shell.file("ports", "a slots=1\na port=222 slots=4 max-slots=8 user=u\nb\n");

    assertThat(shell.parse("--hostfile ports -H a,b p").cluster().hosts())
        .map(host -> host.port().orElse(0))
        .containsExactly(222, 0);
    shell.file("ports", "a port=65536\n").assertRefuses("--hostfile ports p", "from 1 to 65535");
  }

  @Test
  void forwardedSignalsCanBeChosen() throws JobException {
    assertThat(forwarded("")).contains(Signal.ALRM, Signal.XCPU).doesNotContain(Signal.QUIT);
    assertThat(forwarded("-l")).contains(Signal.ALRM, Signal.QUIT);
    assertThat(forwarded("--forward-signals SIGXCPU,usr1,14,TERM"))
        .containsExactly(Signal.XCPU, Signal.USR1, Signal.ALRM);
    assertThat(forwarded("--prtemca ess_base_forward_signals SIGXCPU"))
        .containsExactly(Signal.XCPU);
    assertThat(forwarded("--mca ess_base_forward_signals SIGWINCH"))
        .contains(Signal.USR1, Signal.WINCH);
    assertThat(forwarded("--mca ess_base_forward_signals none")).isEmpty();
    assertThatThrownBy(() -> forwarded("--forward-signals KILL"))
        .hasMessage("--forward-signals: SIGKILL cannot be forwarded");
    assertThat(shell.warnings).isEmpty();

    shell.variables.put("PRTE_MCA_ess_base_forward_signals", "SIGINFO");
    assertThat(forwarded("")).contains(Signal.USR1);
    assertThat(shell.warnings).singleElement().asString().contains("is ignored: 'SIGINFO' is not");
  }

  private List<Signal> forwarded(String options) throws JobException {
    return SignalOptions.forwarded(
        shell.commandLine(TextFile.words(options + " p")), shell.warnings::add);
  }
}
