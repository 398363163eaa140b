package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real PyTorch and Lightning, beside torchrun and srun. */
@Tag("long")
@Sandboxed
class PyTorchTest {
  private static final Duration LIMIT = Duration.ofMinutes(5);

  /** Writes a rank's variables to a file in the directory $1. */
  private static final String DUMP = "mkdir -p $1; env >$1/$RANK";

  /** These serve torchrun's own process. */
  private static final Set<String> NOT_SET =
      Set.of("TORCHELASTIC_ERROR_FILE", "TORCHELASTIC_SIGNALS_TO_HANDLE");

  /** Each launcher picks these for itself. All ranks of a job must agree on them. */
  private static final Set<String> OWN_CHOICE =
      Set.of("MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_USE_AGENT_STORE");

  private final Path python = Peers.conda("pytorch/bin/python");
  private final Path torchrun = Peers.conda("pytorch/bin/torchrun");

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void eachRankOfTwoHostsHasTorchrunsVariables(int perHost, Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    List<Running> agents =
        Stream.of(0, 1)
            .map(
                node ->
                    cluster
                        .on(
                            "host" + (node + 1),
                            sandbox,
                            torchrun,
                            "--nnodes=2",
                            "--node-rank=" + node)
                        .with("--nproc-per-node=" + perHost, "--master-addr=host1")
                        .with("--master-port=" + (19000 + perHost), "--no-python")
                        .script(DUMP)
                        .with("theirs")
                        .limit(LIMIT)
                        .start())
            .toList();
    agents.forEach(agent -> agent.finish().expect(0));
    String hosts = "-H host1:%1$d,host2:%1$d".formatted(perHost);
    cluster.convene(sandbox, "--torch-env " + hosts).script(DUMP).with("ours").run().expect(0);
    Outcome plain = cluster.on("host1", sandbox).script("env").run();
    assertSame(sandbox, 2 * perHost, plain);
    assertThat(variables(sandbox, "ours/0")).containsEntry("MASTER_ADDR", "host1");
  }

  @Test
  void theUsersOwnSettingsAreKeptAsByTorchrun(Sandbox sandbox) {
    Command caller =
        Cluster.shared()
            .on("host1", sandbox)
            .env(Map.of("OMP_NUM_THREADS", "3", "TORCH_NCCL_ASYNC_ERROR_HANDLING", "0"))
            .env(Map.of("RANK", "9", "WORLD_SIZE", "9"))
            .limit(LIMIT);
    caller
        .with(torchrun, "--standalone", "--nproc-per-node=2", "--no-python")
        .script(DUMP)
        .with("theirs")
        .run()
        .expect(0);
    caller.with("convene", "--torch-env", "-n", 2).script(DUMP).with("ours").run().expect(0);
    assertSame(sandbox, 2, caller.script("env").run());
    assertThat(variables(sandbox, "ours/1")).containsEntry("OMP_NUM_THREADS", "3");
  }

  @ParameterizedTest
  @CsvSource({
    "srun, SLURMEnvironment",
    "convene, SLURMEnvironment",
    "convene --torch-env, TorchElasticEnvironment"
  })
  void lightningTrainsOnTwoHostsUnderSbatch(String launcher, String detected, Sandbox sandbox) {
    sandbox.write("job", "#!/bin/bash\n" + launcher + " \"$@\"\n");
    Outcome job =
        Cluster.shared()
            .on("host1", sandbox)
            .script(
                "sbatch --quiet --wait -o out -e err \"$@\"; s=$?; cat out; cat err >&2; exit $s")
            .with("-N2", "--ntasks-per-node=2", "-w", "host2,host3", "job")
            .with(python, Checkout.PROGRAMS.resolve("python/train.py"))
            .limit(LIMIT)
            .run();
    assertThat(job.expect(0).lines())
        .as("%s", job)
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 4)
                .mapToObj(
                    rank ->
                        "rank %d of 4 on host%d, node %d, local %d: 30 steps, slope 3.000, by %s"
                            .formatted(rank, 2 + rank / 2, rank / 2, rank % 2, detected))
                .toList());
  }

  /** Compares whatever torchrun has added to the caller's variables, or changed of them. */
  private static void assertSame(Sandbox sandbox, int size, Outcome callersEnv) {
    Map<String, String> callers = variables(callersEnv.expect(0));
    Map<String, String> first = variables(sandbox, "ours/0");
    assertThat(sandbox.file("ours").toFile().list()).hasSize(size);
    for (int rank = 0; rank < size; rank++) {
      Map<String, String> theirs = variables(sandbox, "theirs/" + rank);
      Map<String, String> ours = variables(sandbox, "ours/" + rank);
      assertThat(ours.get("OMP_NUM_THREADS")).isEqualTo(theirs.get("OMP_NUM_THREADS"));
      theirs.entrySet().removeAll(callers.entrySet());
      theirs.keySet().removeAll(NOT_SET);
      for (String name : OWN_CHOICE) {
        assertThat(theirs.replace(name, first.get(name))).as(name).isNotNull();
      }
      assertThat(theirs).containsEntry("WORLD_SIZE", String.valueOf(size));
      assertThat(ours).as("rank %d", rank).containsAllEntriesOf(theirs);
    }
  }

  private static Map<String, String> variables(Sandbox sandbox, String file) {
    return variables(sandbox.command("cat", file).run().expect(0));
  }

  private static Map<String, String> variables(Outcome env) {
    Map<String, String> all = new TreeMap<>();
    env.lines().stream().map(line -> line.split("=", 2)).forEach(pair -> all.put(pair[0], pair[1]));
    return all;
  }
}
