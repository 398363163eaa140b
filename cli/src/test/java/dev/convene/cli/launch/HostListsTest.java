package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which hosts a job gets, from options, files and allocations. */
class HostListsTest {
  private final Shell shell =
      new Shell()
          .file("ompi", "a slots=2\nb slots=1\n")
          .file("bare", "a\nb\n")
          .file("limits", "me@a slots=1 max-slots=2\nb max_slots=1\nc slots=1\nd\n^d\n")
          .file("hydra", "a:2 user=me binding=core\nb\n")
          .file("pbs", "a\na\nb\n")
          .file("sge", "a 2 all.q@a UNDEFINED\nb 1 all.q@b 0,0:0,1\n")
          .file("full", "own.site.test\nown.site.test\nb.site.test\n")
          .file("twins", "own.a.test\nown.b.test\n")
          .file("short", "n1\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      -H a,b,a p                                             | a a b
      -H a:* p                                               | a a a a
      -H localhost,OWN,127.0.0.1 p                           | own own own
      -H own.x-1f p                                          | own.x-1f
      -H [fd00::1]:2,fd00::2 p                               | fd00::1 fd00::1 fd00::2
      -H a -n 1 p : -H b,c -n 2 q                            | a b c
      -H own,a --nolocal p                                   | a
      -hosts own,a -skip-launch-node p                       | a
      --hostfile bare p                                      | a a a a b b b b
      --hostfile bare --dialect hydra p                      | a b
      --default-slots 3 p                                    | own own own
      --default-slots 3 --dialect hydra p                    | own own own
      --default-slots 2 -H a,b:*,c:3 p                       | a b b c c c
      --default-slots 2 -f bare p                            | a a b b
      OMPI_MCA_orte_set_default_slots=2 -f bare p            | a b
      -f bare p                                              | a b
      -f bare --dialect openmpi -n 5 p                       | a a a a b
      --hostfile ompi -H a p                                 | a
      --hostfile ompi -H a:* p                               | a a
      --hostfile limits -n 6 p                               | a a b c c c
      --hostfile pbs --mca rmaps seq -n 4 p                  | a a b a
      -f hydra -n 4 p                                        | a:0-1 a:2-3 b a:4-5
      -f pbs -ppn 1 -n 3 p                                   | a b a
      -f ompi -n 1 p : -n 3 q                                | a a b a
      OMPI_MCA_orte_default_hostfile=ompi p                  | a a b
      PRTE_MCA_prte_default_hostfile=ompi p                  | a a b
      HYDRA_HOST_FILE=bare p                                 | a b
      I_MPI_HYDRA_HOST_FILE=bare p                           | a b
      I_MPI_HYDRA_HOST_FILE=bare I_MPI_PERHOST=2 p           | a a b b
      OMPI_MCA_orte_default_hostfile=bare OMPI_MCA_orte_set_default_slots=2 OMPI_MCA_orte_keep_fqdn_hostnames=true p | a a b b
      SLURM_NODELIST=f[08-10,12],bar SLURM_TASKS_PER_NODE=1(x4),2 p | f08 f09 f10 f12 bar bar
      SLURM_NODELIST=r[1-2]n[1,3] SLURM_TASKS_PER_NODE=1(x4) p | r1n1 r1n3 r2n1 r2n3
      SLURM_NODELIST=a,b SLURM_TASKS_PER_NODE=1 SLURM_JOB_CPUS_PER_NODE=2,1 p | a a b
      SLURM_NODELIST=a SLURM_TASKS_PER_NODE=2 HYDRA_BOOTSTRAP=slurm HYDRA_HOST_FILE=bare p | a a
      SLURM_NODELIST=n1.mgmt.test,n2.mgmt.test SLURM_TASKS_PER_NODE=2,1 --hostfile short p | n1.mgmt.test n1.mgmt.test
      PBS_NODEFILE=pbs p                                     | a a b
      PBS_NODEFILE=pbs -ppn 1 p                              | a b
      LSB_MCPU_HOSTS="a 4 b 2" p                             | a a a a b b
      PBS_NODEFILE=full p                                    | own own b.site.test
      PBS_NODEFILE=full --hostfile full p                    | own own b.site.test
      PBS_NODEFILE=full --nolocal p                          | b.site.test
      PBS_NODEFILE=twins p                                   | own.a.test own.b.test
      LSB_MCPU_HOSTS="OWN.site.test 1 owner.test 1" p        | own owner.test
      LSB_MCPU_HOSTS="own.site.test 1 own 1" p               | own.site.test own
      SLURM_JOB_ID=1 SLURM_NODELIST=own.test,b SLURM_TASKS_PER_NODE=1,1 p | own.test b
      PE_HOSTFILE=sge p                                      | a a b
      """)
  void gives(String line, String hosts) throws JobException {
    assertThat(shell.places(line)).isEqualTo(hosts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      --hostfile ompi -H d p                                 | 'd' is not in the hostfile, which has a, b
      PBS_NODEFILE=pbs -H d p                                | 'd' is not in the allocation
      SLURM_NODELIST=n1.mgmt.test,n1.ib.test --hostfile short p | any of n1.mgmt.test, n1.ib.test
      SLURM_NODELIST=n[3-1] p                                | SLURM_NODELIST: '3-1'
      SLURM_NODELIST=n[1-2 p                                 | 'n[1-2' is not a host
      SLURM_NODELIST=a,b SLURM_TASKS_PER_NODE=2(x3) p        | SLURM_TASKS_PER_NODE does not describe its 2 hosts
      SLURM_NODELIST=a SLURM_TASKS_PER_NODE=2(x999999999) p  | more than 1000000 hosts
      LSB_MCPU_HOSTS="a 4 b" p                               | LSB_MCPU_HOSTS: 'b'
      -H -oProxyCommand=x p                                  | is not a host
      -H a:many p                                            | 'a:many' does not end in a number
      -H a:0 p                                               | no slot at all
      -H , p                                                 | empty
      --nolocal p                                            | leaves no host
      --hostfile limits -H a:*,b -n 4 p                      | 3 ranks at most, not 4
      -f limits -n 6 p                                       | b would get 2 ranks, but has max-slots=1
      --starter qsub p                                       | ssh, slurm, sge, lsf or pbs
      USER=me --starter lsf -H me@a,you@b p                  | not as 'you' on b
      -launcher fork -hosts a p                              | this host only, and not on a
      """)
  void refuses(String line, String complaint) {
    shell.assertRefuses(line, complaint);
  }

  @ParameterizedTest
  @CsvSource({
    "--default-slots 2 p, 0",
    "--default-slots 2 --hostfile bare --pool x p, 0",
    "OMPI_MCA_orte_set_default_slots=2 -H a p, 0",
    "--default-slots 2 -H a p, 1",
    "PBS_NODEFILE=pbs --default-slots 2 p, 1",
    "--default-slots 2 --pool x p, 1"
  })
  void defaultSlotsThatNoHostTakesEarnAWarning(String line, int warnings) throws JobException {
    shell.parse(line);

    assertThat(shell.warnings)
        .hasSize(warnings)
        .allMatch(text -> text.startsWith("--default-slots is ignored: "));
  }

  @Test
  void defaultSlotsLeaveHydrasOneRankInAPool() throws JobException {
    ParsedJob job = shell.parse("--dialect hydra --default-slots 4 --pool x p");

    assertThat(job.spec().apps().getFirst().ranks()).hasValue(1);
  }

  @Test
  void usersComeFromEitherForm() throws JobException {
    for (String file : List.of("limits", "hydra")) {
      assertThat(shell.parse("--hostfile " + file + " p").cluster().hosts().getFirst().user())
          .contains("me");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-mca plm_rsh_args '-p 22'",
        "-bootstrap=ssh -bootstrap-exec-args '-p 22'",
        "OMPI_MCA_plm_rsh_args='-p 22'",
        "HYDRA_LAUNCH_EXTRA_ARGS='-p 22'",
        "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS='-p 22'",
        "-mca plm_rsh_agent 'ssh -p 22'",
        "SLURM_JOB_ID=1 HYDRA_LAUNCHER=ssh --prtemca plm_ssh_args '-p 22'"
      })
  void sshGetsItsOptions(String line) throws JobException {
    assertThat(shell.parse(line + " p").cluster().access().agent())
        .containsExactly("ssh", "-p", "22");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      PE_HOSTFILE=sge                                   | SSH         | ssh
      --starter sge                                     | GRID_ENGINE | qrsh
      SGE_ROOT=/sge ARC=lx-amd64 -launcher sge          | GRID_ENGINE | /sge/bin/lx-amd64/qrsh
      --starter sge --ssh-args -verbose                 | GRID_ENGINE | qrsh -verbose
      I_MPI_HYDRA_BOOTSTRAP=lsf                         | LSF         | blaunch
      -launcher lsf -launcher-exec /lsf/blaunch         | LSF         | /lsf/blaunch
      --starter pbs                                     | PBS         | pbs_tmrsh
      OMPI_MCA_plm_rsh_agent=ssh OMPI_MCA_plm_rsh_args=-x --mca plm tm | PBS | pbs_tmrsh
      """)
  void eachStarterHasItsCommand(String line, Access.Engine engine, String command)
      throws JobException {
    Access access = shell.parse(line + " p").cluster().access();

    assertThat(access.engine()).isEqualTo(engine);
    assertThat(String.join(" ", access.agent())).isEqualTo(command);
  }

  @ParameterizedTest
  @CsvSource({
    "plm_rsh_num_concurrent 4, 4",
    "plm_rsh_no_tree_spawn true, 2147483647",
    "routed direct, 2147483647"
  })
  void theTreeTakesItsShape(String parameter, int fanOut) throws JobException {
    assertThat(shell.parse("-mca " + parameter + " p").cluster().access().fanOut())
        .isEqualTo(fanOut);
  }
}
