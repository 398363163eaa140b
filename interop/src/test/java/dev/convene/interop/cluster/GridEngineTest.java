package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs of a real Grid Engine, on hosts that refuse ssh. */
@Sandboxed
@Tag("long")
class GridEngineTest {
  private static final List<String> HOSTS = List.of("host1", "host2", "host3");

  @Test
  void mpiJobsRunOneAfterAnotherOnAllSlots(Sandbox sandbox) {
    try (Cluster cluster = hostsWithoutSsh(sandbox)) {
      String script =
          """
          set -e
          cp "$PE_HOSTFILE" hostfile
          convene --starter sge %s >mpich
          convene --starter sge --fan-out 1 %s >openmpi
          """
              .formatted(Mpi.MPICH_5.compile("hello"), Mpi.OPEN_MPI_5.compile("hello"));

      runJob(cluster, sandbox, "two 6", script).expect(0);

      List<String> hosts = sandbox.command("cut", "-d ", "-f1", "hostfile").run().lines();
      assertThat(hosts).containsExactlyInAnyOrderElementsOf(HOSTS);
      for (String output : List.of("mpich", "openmpi")) {
        Cluster.assertHellos(
            sandbox.command("cat", output).run(),
            hosts.stream().flatMap(host -> Stream.of(host, host)).toArray(String[]::new));
      }
      awaitNothingLeft(cluster, sandbox);
    }
  }

  @Test
  void qdelLeavesNothing(Sandbox sandbox) {
    try (Cluster cluster = hostsWithoutSsh(sandbox)) {
      // Each rank ignores SIGTERM, and has a child.
      Path hello = Mpi.MPICH_5.compile("hello");
      sandbox.write("rank", "trap '' TERM; sleep 1000 & $1; touch up$CONVENE_RANK; wait");
      String script = "convene --starter sge bash rank " + hello;
      String id = qsub(cluster, sandbox, "one 3", script, "-terse").run().expect(0).stdout();
      Await.until(
          "three ranks",
          () -> Stream.of("up0", "up1", "up2").map(sandbox::file).allMatch(Files::exists));
      for (String host : HOSTS) {
        List<ProcessHandle> children = cluster.processes(host, sandbox, "sleep");
        assertThat(children).hasSize(1);
        assertThat(ancestors(children.getFirst())).contains("convene", "sge_shepherd");
      }

      client(cluster, sandbox, "qdel", id.strip()).run().expect(0);

      awaitNothingLeft(cluster, sandbox);
    }
  }

  @Test
  void failedStartsSayWhatToDo(Sandbox sandbox) {
    try (Cluster cluster = hostsWithoutSsh(sandbox)) {
      Outcome overSsh = runJob(cluster, sandbox, "one 2", "convene --start-timeout 5s true");
      Outcome loose =
          runJob(cluster, sandbox, "loose 2", "convene --start-timeout 5s --starter sge true");
      Outcome missing =
          runJob(cluster, sandbox, "one 2", "convene --starter sge --remote-convene /no/it true");

      assertThat(overSsh.expect(125).stderr())
          .contains("an allocation of Grid Engine, where --starter sge needs no ssh");
      assertThat(loose.expect(125).stderr()).contains("didn't accept task", "control_slaves TRUE");
      assertThat(missing.expect(125).stderr()).contains("there is no Convene at '/no/it'");
      awaitNothingLeft(cluster, sandbox);
    }
  }

  @Test
  void secondJobWaitsForAHostsOnlySlot(Sandbox sandbox) {
    try (Cluster cluster = hostsWithoutSsh(sandbox)) {
      String script =
          """
          convene --starter sge bash -c 'touch up; await go' &
          await up
          convene --starter sge hostname >hosts 2>notice &
          until grep -q 'trying again' notice; do sleep 0.05; done
          touch go
          wait $!
          """;

      runJob(cluster, sandbox, "one 3", script).expect(0);

      assertThat(sandbox.command("sort", "hosts").run().lines()).isEqualTo(HOSTS);
    }
  }

  private static Cluster hostsWithoutSsh(Sandbox sandbox) {
    Cluster cluster = Cluster.withGridEngine(HOSTS.size());
    HOSTS.forEach(host -> new ClusterFixture(cluster, sandbox).drop(host, "tcp dport 22"));
    return cluster;
  }

  /** Waits for a job, and gives its status and its error file. */
  private static Outcome runJob(Cluster cluster, Sandbox sandbox, String slots, String script) {
    sandbox.write("err", "");
    Outcome qsub = qsub(cluster, sandbox, slots, script, "-sync y").run();
    String errors = sandbox.command("cat", "err").run().stdout();
    return new Outcome(script, qsub.status(), qsub.stdout(), qsub.stderr() + errors);
  }

  private static Command qsub(
      Cluster cluster, Sandbox sandbox, String slots, String script, String options) {
    sandbox.write("job", "PATH=$SGE_O_PATH\n" + script + "\n");
    String words = "qsub -cwd -v CONVENE_SANDBOX -o out -e err -pe " + slots + " " + options;
    return client(cluster, sandbox, (Object[]) words.split(" ", -1)).with("job");
  }

  private static Command client(Cluster cluster, Sandbox sandbox, Object... words) {
    return cluster.on("host1", sandbox, words).env("SGE_ROOT", "/run/gridengine/root");
  }

  private static List<String> ancestors(ProcessHandle process) {
    return Stream.iterate(process.parent(), p -> p.isPresent(), p -> p.orElseThrow().parent())
        .map(parent -> ProcFs.name(parent.orElseThrow()))
        .toList();
  }

  private static void awaitNothingLeft(Cluster cluster, Sandbox sandbox) {
    Await.until("an empty queue", () -> client(cluster, sandbox, "qstat").run().stdout().isEmpty());
    cluster.awaitNothingLeft(sandbox);
    ClusterFixture fixture = new ClusterFixture(cluster, sandbox);
    // A job's TMPDIR is in /var/tmp, beside that of the test.
    String find = "find /var/tmp /dev/shm -mindepth 1 ! -path \"$TMPDIR\"";
    for (String host : HOSTS) {
      Await.until(
          () -> "the removal of " + fixture.run(host, find),
          () -> fixture.run(host, find).isEmpty());
    }
  }
}
