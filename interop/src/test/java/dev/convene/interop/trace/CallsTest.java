package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How calls outside the known pattern are recorded and analysed. */
@Sandboxed
class CallsTest {
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_4"})
  void requestsCollectivesFilesAndWindows(Mpi mpi, Sandbox sandbox) {
    assertVariety(mpi.compile("traced"), sandbox);
  }

  @Tag("long")
  @Test
  void theSameOnTheStandardAbi(Sandbox sandbox) {
    assertVariety(Mpi.compileForStandardAbi("traced", "mpich5"), sandbox);
  }

  private static void assertVariety(Path program, Sandbox sandbox) {
    sandbox.convene("--trace t -n 2").with(program, "variety").run().expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.calls(1))
        .containsAllEntriesOf(Map.of("MPI_Send_init", "1/40", "MPI_Recv_init", "1/40"))
        .containsAllEntriesOf(
            Map.of("MPI_Issend", "1/28", "MPI_Mprobe", "1/0", "MPI_Mrecv", "1/28"))
        .as("calls that were cancelled, went nowhere or failed")
        .containsAllEntriesOf(Map.of("MPI_Irecv", "1/0", "MPI_Send", "1/0", "MPI_Ssend", "1/0"))
        .as("collectives")
        .containsAllEntriesOf(Map.of("MPI_Gatherv", "1/12", "MPI_Scatter", "1/24"))
        .containsAllEntriesOf(Map.of("MPI_Alltoallv", "1/20", "MPI_Reduce_scatter", "1/20"))
        .containsAllEntriesOf(Map.of("MPI_Iallgather", "1/44", "MPI_Neighbor_alltoall", "1/32"))
        .as("files and windows, without the calls that MPI makes for them")
        .containsAllEntriesOf(Map.of("MPI_File_write_at_all", "1/400", "MPI_File_read_at", "1/120"))
        .containsAllEntriesOf(Map.of("MPI_Put", "1/52", "MPI_Win_fence", "2/0"))
        .doesNotContainKeys("MPI_Comm_dup", "MPI_Allreduce", "MPI_Bcast", "MPI_Barrier");
    assertThat(results.calls(0)).containsEntry("MPI_Gatherv", "1/8");
    assertThat(results.rows("communicators", "members", "madeBy"))
        .containsExactlyInAnyOrder(
            "[0,1]",
            "[0,1] MPI_Cart_create",
            "[0,1] MPI_Comm_idup",
            "[1] MPI_Comm_create",
            "[1,0] MPI_Comm_create_group");
    results.assertArrows(6);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void threads(Mpi mpi, Sandbox sandbox) {
    sandbox.convene("--trace t -n 1").with(mpi.compile("traced"), "threads", 3000).run().expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.calls(0))
        .containsEntry("MPI_Isend", "12000/96000")
        .containsEntry("MPI_Irecv", "12000/96000")
        .containsEntry("MPI_Waitall", "12000/0");
    assertThat(results.events("f")).hasSize(12_000);
  }

  @Test
  void aLoopOfFruitlessProbesDoesNotFillTheLog(Sandbox sandbox) {
    sandbox
        .convene("--trace t --trace-limit 1M -n 1")
        .with(Mpi.MPICH_4.compile("traced"), "polls", 300_000)
        .run()
        .expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.summary().get("notes")).isEmpty();
    assertThat(results.calls(0)).containsEntry("MPI_Iprobe", "300000/0");
  }

  @Test
  void spawnedRanksAreNumberedOnAndShareTheirCommunicators(Sandbox sandbox) {
    sandbox
        .convene("--trace t -n 2")
        .with(Mpi.OPEN_MPI_5.compile("traced"), "spawn")
        .run()
        .expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("ranks", "rank", "rankInJob"))
        .containsExactly("0 0", "1 1", "2 0", "3 1", "4 2");
    assertThat(results.rows("communicators", "kind", "members", "madeBy"))
        .containsExactlyInAnyOrder(
            "intra [0,1]",
            "intra [2,3,4]",
            "inter [0,1,2,3,4] MPI_Comm_spawn",
            "intra [0,1,2,3,4] MPI_Intercomm_merge");
    assertThat(results.rows("messages", "from", "to", "bytes")).containsExactly("0 4 20");
    results.assertArrows(1);
  }

  @Test
  void bothSidesOfAPortShareTheirCommunicators(Sandbox sandbox) {
    sandbox
        .convene("--trace t -n 3")
        .with(Mpi.OPEN_MPI_4.compile("traced"), "port")
        .run()
        .expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("communicators", "kind", "members", "groups"))
        .containsExactlyInAnyOrder(
            "intra [0,1,2]",
            "intra [0]",
            "intra [1,2]",
            "inter [0,1,2] [[0],[1,2]]",
            "inter [0,2] [[0],[2]]");
    assertThat(results.rows("messages", "from", "to")).containsExactly("0 2");
    results.assertArrows(1);
  }

  @Test
  void intelBenchmarks(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--trace t -n 2")
            .with(Peers.conda("intel/bin/IMB-MPI1"), "PingPong", "Allreduce")
            .with("-msglog", "2:3", "-iter", 3)
            .env("FI_TCP_IFACE", "lo")
            .run()
            .expect(0);

    TraceResults results = TraceResults.in(sandbox);
    assertThat(job.lines()).map(String::strip).contains("# #processes = 2");
    assertThat(results.calls(0)).containsKeys("MPI_Allreduce", "MPI_Barrier", "MPI_Finalize");
    assertThat(results.calls(0).get("MPI_Send"))
        .isNotNull()
        .isEqualTo(results.calls(1).get("MPI_Recv"));
    assertThat(results.events("f")).isNotEmpty();
  }

  /** mpi4py has its own way to do what an older MPI cannot, which it picks by weak symbols. */
  @Test
  void aFunctionThatTheMpiLacksStaysAbsent(Sandbox sandbox) {
    String script =
        """
        from mpi4py import MPI
        twin, request = MPI.COMM_WORLD.Idup(MPI.INFO_NULL)
        request.Wait()
        print(twin.allgather(twin.rank), twin.allreduce(1))
        """;
    Outcome job =
        sandbox.convene("--trace t -n 1").with(Mpi.OPEN_MPI_5.tool("python"), "-c", script).run();

    assertThat(job.expect(0).lines()).containsExactly("[0] 1");
    assertThat(TraceResults.in(sandbox).calls(0)).containsKey("MPI_Allgatherv");
  }
}
