package dev.convene.interop.dialects;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What real ranks are bound to, and what their MPI learns of it. */
@Sandboxed
class BindingTest {
  private static final String CPUS = "sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status";

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void openMpiSeesTheBinding(Mpi mpi, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 4 --cpu-set 0,1 --bind-to core")
            .with(mpi.compile("mpi_locality"))
            .run()
            .expect(0);
    assertThat(job.lines()).hasSize(4).containsOnly("core 2 package 4 stayed");
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void openMpiDoesNotBindByItself(Mpi mpi, Sandbox sandbox) {
    Command job = sandbox.convene("-n 2 --bind-to none").with(mpi.compile("mpi_locality"));
    for (Command each : List.of(job, job.env("OMPI_MCA_hwloc_base_binding_policy", "core"))) {
      assertThat(each.run().expect(0).lines())
          .hasSize(2)
          .allMatch(line -> line.endsWith(" stayed"));
    }
  }

  @Test
  void theKeysHavePrterunsForm(Sandbox sandbox) {
    Object[] words = {"--bind-to", "core", Libpmix.V5.compile("binding_keys")};
    List<String> theirs =
        Mpi.OPEN_MPI_5.launcher(sandbox, 2).with(words).run().expect(0).lines().stream()
            .sorted()
            .toList();
    assertThat(sandbox.convene("-n 2").with(words).run().expect(0).lines())
        .containsExactlyInAnyOrder(
            theirs.get(0) + " package rank 0", theirs.get(1) + " package rank 1");
  }

  @Test
  void nothingIsBoundByDefault(Sandbox sandbox) {
    String all = sandbox.shell(CPUS).run().stdout().strip();
    Outcome job = sandbox.convene("-n 2 --report-bindings").script(CPUS).run().expect(0);
    assertThat(job.lines()).containsExactly(all, all);
    assertThat(job.notices())
        .containsExactly(
            "convene: " + Host.rank(0) + " is not bound",
            "convene: " + Host.rank(1) + " is not bound");
  }

  @Test
  void slotsAndBindingKeepWithinTheAffinity(Sandbox sandbox) {
    Command confined = sandbox.command("taskset", "-c", 1, "convene");
    assertThat(confined.script(CPUS).run().expect(0).lines()).containsExactly("1");
    Outcome job =
        confined
            .with("-n", 2, "--bind-to", "core", "--report-bindings")
            .script(CPUS)
            .run()
            .expect(0);
    assertThat(job.lines()).containsExactly("1", "1");
    assertThat(job.stderr()).contains(Host.rank(1) + " is bound to CPUs 1 (package 0, core 0)");
    assertThat(confined.with("--bind-to", "user:0", "true").run().expect(125).stderr())
        .contains("CPUs 0", "may use 1");
  }

  @Test
  void slotsKeepWithinTheQuota(Sandbox sandbox) {
    // Covers the files of cgroup v1 and v2, whichever cgroup this process is in.
    Command confined =
        inMountNamespace(
            sandbox,
            """
        mounts=$(findmnt -rn -t cgroup,cgroup2 -o TARGET)
        mount -t tmpfs none /sys/fs/cgroup
        for mount in $mounts; do
          for group in / $(cut -d: -f3 /proc/self/cgroup); do
            mkdir -p "$mount$group"
            (cd "$mount$group"
             echo cpuset cpu io memory pids >cgroup.controllers
             echo 100000 100000 >cpu.max
             echo 100000 | tee cpu.cfs_quota_us >cpu.cfs_period_us)
          done
        done
        """);
    assertThat(confined.script("echo $CONVENE_SIZE").run().expect(0).lines()).containsExactly("1");
    assertThat(confined.with("--no-oversubscribe", "-n", 2, "true").run().expect(125).stderr())
        .contains("1 slot", "quota");
  }

  @Test
  void threadsOfOneCoreAreOneSlot(Sandbox sandbox) {
    Command smt =
        inMountNamespace(
            sandbox,
            """
        taskset -pc 0,1 $$ >/dev/null
        echo 0-1 >siblings
        for cpu in /sys/devices/system/cpu/cpu[01]; do mount --bind siblings $cpu/topology/thread_siblings_list; done
        """);
    assertThat(smt.with("--bind-to", "core").script(CPUS).run().expect(0).lines())
        .containsExactly("0-1");
    assertThat(smt.with("--map-by", "hwthread").script(CPUS).run().expect(0).lines())
        .containsExactlyInAnyOrder("0", "1");
  }

  @Test
  void eachProgramHasItsOwnBinding(Sandbox sandbox) {
    String script = "echo $CONVENE_RANK $(" + CPUS + ")";
    Command twoCpus = sandbox.command("taskset", "-c", "0,1", "convene");
    twoCpus.with("pool", "start", "p").run().expect(0);
    for (Command start : List.of(twoCpus, sandbox.convene("--pool p"))) {
      Command job =
          start
              .with("-n", 1, "--bind-to", "none")
              .with("sh", "-c", script)
              .with(":", "-n", 1, "--bind-to", "hwthread", "--oversubscribe")
              .with("sh", "-c", script);
      assertThat(job.run().expect(0).lines()).containsExactlyInAnyOrder("0 0-1", "1 0");
    }
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void ranksThatPileUpEarnAWarning(Sandbox sandbox) {
    sandbox
        .command(
            Mpi.OPEN_MPI_5.tool("lstopo-no-graphics"),
            "-i",
            "pack:2 numa:2 l3:2 core:4 pu:1",
            "t.xml")
        .run()
        .expect(0);
    String line = " -np 8 --map-by ppr:8:node --bind-to numa true";
    List<String> nodes =
        IntStream.range(0, 4)
            .mapToObj(
                node ->
                    Host.NAME
                        + " "
                        + IntStream.range(8 * node, 8 * node + 8)
                            .mapToObj(String::valueOf)
                            .collect(joining(",")))
            .toList();
    for (String dialect : List.of("openmpi", "openmpi5")) {
      Outcome piled =
          Machine.dryRun(sandbox, (Object[]) ("--dialect " + dialect + line).split(" ", -1))
              .expect(0);
      assertThat(Machine.plannedCpus(piled)).hasSize(8).containsOnly(nodes.getFirst());
      assertThat(piled.notices())
          .singleElement()
          .asString()
          .contains("8 ranks", "bound to numa 0", "3 of the 4 have no rank", "--map-by numa");
    }
    Outcome spread =
        Machine.dryRun(sandbox, (Object[]) ("--dialect openmpi4" + line).split(" ", -1)).expect(0);
    assertThat(Machine.plannedCpus(spread))
        .map(nodes::indexOf)
        .containsExactly(0, 1, 2, 3, 0, 1, 2, 3);
    assertThat(spread.stderr()).isEmpty();
    assertThat(Machine.dryRun(sandbox, "-n", 3, "--bind-to", "core", "true").stderr()).isEmpty();
  }

  @Test
  void ranksThatShareTheirCoresEarnAWarning(Sandbox sandbox) {
    Command twoCpus = sandbox.command("taskset", "-c", "0,1", "convene", "--map-by", "slot:PE=2");
    Outcome job = twoCpus.with("-n", 2).script(CPUS).run().expect(0);
    assertThat(job.lines()).containsExactly("0-1", "0-1");
    assertThat(job.notices()).singleElement().asString().contains("ask for 4 in all, and get 2");
    assertThat(twoCpus.with("-n", 1, "true").run().expect(0).stderr()).isEmpty();
    assertThat(twoCpus.with("-n", 2, "--oversubscribe", "true").run().expect(0).stderr()).isEmpty();
  }

  @Test
  void dashCIsACountOfRanks(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 1 -c 4").script("echo $CONVENE_SIZE").run().expect(0);
    assertThat(job.lines()).containsExactly("4", "4", "4", "4");
    assertThat(job.notices()).singleElement().asString().contains("-c is", "--cpus-per-rank");
  }

  /** Convene, in a mount namespace of its own that a script has changed. */
  private static Command inMountNamespace(Sandbox sandbox, String script) {
    return Host.unshare(sandbox, "--mount").script("set -e\n" + script + "exec convene \"$@\"");
  }
}
