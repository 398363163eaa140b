package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A rank of mpi4py raises an exception, and so finalizes while the others are in a collective. */
@Sandboxed
class EarlyFinalizeTest {
  private static final String SCRIPT =
      """
      import os, time
      from mpi4py import MPI
      world = MPI.COMM_WORLD
      print(world.size, flush=True)
      while not os.path.exists("go"): time.sleep(0.01)
      if world.rank == 1: raise ValueError("no such mesh")
      world.Barrier()
      """;

  @Test
  void onOneHost(Sandbox sandbox) {
    check(sandbox, sandbox.convene("-n 3"), sandbox.convene("why"), Mpi.MPICH_5, Host.NAME);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  @Tag("long")
  void onAnotherHost(Mpi mpi, Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    Command launch = cluster.convene(sandbox, "-H host1:1,host2:2");
    check(sandbox, launch, cluster.convene(sandbox, "why"), mpi, "host1, host2");
  }

  private static void check(Sandbox sandbox, Command launch, Command why, Mpi mpi, String hosts) {
    sandbox.write("raises.py", SCRIPT);
    Running job =
        PythonWhyTest.withPySpy(launch)
            .with("--stall-after", "500ms", mpi.tool("python"), "raises.py")
            .start()
            .awaitLines(3);
    Command asking = hosts.equals(Host.NAME) ? why.with(job.pid()) : why;
    // A slow MPI_Init stalls too. This waits until any stack for that has been taken.
    Await.until("an answer", () -> asking.run().status() == 0);
    sandbox.touch("go");
    job.awaitStderr("convene:   | ValueError: no such mesh");
    assertThat(job.stderr())
        .containsSubsequence(
            "convene: rank 1 has waited ",
            " in MPI_Finalize for ranks 0,2 on "
                + hosts
                + ", which are not finalizing; the job goes on\n",
            "convene: the last lines of rank 1 on stderr:\n",
            "raises.py\", line 6, in <module>\n");
    String others = "ranks 0,2 are in MPI_Barrier, from <module> at raises.py:7 (on " + hosts + ")";
    WhyTest.awaitAnswer(
        asking,
        lines ->
            lines.size() > 4
                && lines.getFirst().startsWith("rank 1 is in MPI_Finalize")
                && lines
                    .subList(1, 4)
                    .equals(
                        List.of(
                            others,
                            "rank 1 is finalizing while ranks 0,2 are not",
                            "the last lines of rank 1 on stderr:"))
                && lines.getLast().equals("  | ValueError: no such mesh"));
    assertThat(asking.with("--json").run().expect(0).stdout())
        .containsSubsequence(
            "\"finalizing\":{\"ranks\":[1],\"awaited\":[0,2],\"rank\":1,\"lastLines\":[",
            "no such mesh\"]}");
    assertThat(job.signal("TERM").finish().expect(143).lines()).containsExactly("3", "3", "3");
  }
}
