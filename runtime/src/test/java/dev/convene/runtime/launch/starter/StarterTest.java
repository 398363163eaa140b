package dev.convene.runtime.launch.starter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command lines, environments and retry rules of ssh and srun. */
class StarterTest {
  private static final List<String> REMOTE = List.of("/opt/my apps/convene", "--serve-node");

  private final Starter ssh = new Ssh(List.of("ssh", "-p", "2222"));
  private final Starter srun = new Srun(List.of("srun", "-v"), false);

  @Test
  void sshGetsTheUsersOptionsAndAQuotedCommand() {
    HostEntry host =
        new HostEntry(
            "b", Optional.of("ada"), OptionalInt.empty(), OptionalInt.empty(), Optional.empty());

    assertThat(ssh.command(List.of(host), REMOTE))
        .containsExactly("ssh", "-p", "2222", "ada@b", "'/opt/my apps/convene'", "--serve-node");
    assertThat(ssh.command(List.of(HostEntry.of("c")), List.of("it's $HOME")))
        .endsWith("c", "'it'\\''s $HOME'");
    assertThat(ssh.environment(Map.of("SSH_AUTH_SOCK", "s"))).containsOnlyKeys("SSH_AUTH_SOCK");
  }

  @ParameterizedTest
  @CsvSource({
    "255, ssh: connect to host b port 22: Connection refused, true",
    "255, '', true",
    "255, ada@b: Permission denied (publickey)., false",
    "255, Access denied by pam_slurm_adopt: you have no active jobs on this node, false",
    "255, Access denied: user ada (uid=1000) has no active jobs on this node., false",
    "255, Your account has expired; please contact your system administrator., false",
    "255, Unable to negotiate with 10.0.0.2 port 22: no matching cipher found., false",
    "255, Connection closed by 10.0.0.2 port 22, true",
    "255, Host key verification failed., false",
    "255, Too many authentication failures, false",
    "127, bash: convene: command not found, false",
    "0, '', false"
  })
  void sshIsRetriedOnlyAfterItsOwnTemporaryFailures(int code, String stderr, boolean retried) {
    assertThat(ssh.mayRetry(Exit.withCode(code), List.of(stderr))).isEqualTo(retried);
  }

  @Test
  void srunStartsOneTaskOnEachHostAndQuotesNothing() {
    assertThat(srun.command(List.of(HostEntry.of("b"), HostEntry.of("c")), REMOTE))
        .startsWith("srun", "-v")
        .contains("--mpi=none", "--ntasks-per-node=1", "--overlap", "--no-kill", "--input=all")
        .endsWith("--nodes=2", "--ntasks=2", "--nodelist=b,c", REMOTE.get(0), REMOTE.get(1));
  }

  @Test
  void srunStartsEachComponentOfAHeterogeneousJobThatHasAHost() throws JobException {
    Starter all =
        new Srun(List.of("srun", "-v"), true)
            .resolve(
                Map.of(
                    "SLURM_HET_SIZE", "3",
                    "SLURM_JOB_NODELIST_HET_GROUP_0", "a",
                    "SLURM_JOB_NODELIST_HET_GROUP_1", "b",
                    "SLURM_JOB_NODELIST_HET_GROUP_2", "c[1-2]"));
    List<HostEntry> hosts = List.of(HostEntry.of("c2"), HostEntry.of("a"), HostEntry.of("c1"));

    assertThat(all.carriesStdin()).isFalse();
    assertThat(all.command(hosts, List.of("node")))
        .startsWith("srun", "-v", "--het-group=0")
        .containsSequence("--ntasks=1", "--nodelist=a", "node", ":", "-v", "--het-group=2")
        .endsWith("--ntasks=2", "--nodelist=c2,c1", "node");
  }

  @Test
  void srunSeesTheAllocationButNotTheShapeOfTheUsersTasks() {
    Map<String, String> inherited =
        Map.of(
            "SLURM_JOB_ID", "7",
            "PATH", "/bin",
            "SLURM_CPUS_PER_TASK", "4",
            "SLURM_NTASKS_PER_NODE", "8",
            "SLURM_GPUS_PER_TASK_HET_GROUP_1", "1",
            "SLURM_GPUS", "6",
            "SLURM_LABELIO", "1",
            "SLURM_STDOUTMODE", "file",
            "SSH_AUTH_SOCK", "s");

    assertThat(srun.environment(inherited))
        .isEqualTo(Map.of("SLURM_JOB_ID", "7", "PATH", "/bin", "SLURM_EXTERNAL_LAUNCHER", "1"));
  }

  @Test
  void srunReportsEndedTasksAndIsNeverRetried() {
    assertThat(srun.reportsEndedTask(List.of("x", "srun: error: b: task 0: Killed"))).isTrue();
    assertThat(srun.reportsEndedTask(List.of("srun: error: n[1-2]: tasks 0-1: Killed"))).isTrue();
    assertThat(srun.reportsEndedTask(List.of("srun: Job 7 step creation still disabled")))
        .isFalse();
    assertThat(srun.mayRetry(Exit.withCode(255), List.of())).isFalse();
  }
}
