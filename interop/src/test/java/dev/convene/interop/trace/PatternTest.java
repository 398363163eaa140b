package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * One known pattern gives exactly its counts, bytes and communicators, whatever it is written in.
 */
@Sandboxed
class PatternTest {
  static final String TWIN = "</script><b>\"twin\" & a name that is longer than one record";

  private static final Path PYTHON = Checkout.PROGRAMS.resolve("python/pattern.py");
  private static final int MESSAGES = 4 * (10 + 5 + 1) + 2;

  @ParameterizedTest
  @EnumSource
  void c(Mpi mpi, Sandbox sandbox) {
    onOneHost(sandbox, mpi.compile("pattern"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  @Tag("long")
  void cOnTwoHosts(Mpi mpi, Sandbox sandbox) {
    onTwoHosts(sandbox, mpi.compile("pattern"));
  }

  /** It would hang in MPI_Finalize, as under its own launcher, so the job is ended before that. */
  @Test
  void mpich4OnTwoHosts(Sandbox sandbox) {
    Running job =
        Cluster.shared()
            .convene(sandbox, "--trace t -H host1:2,host2:2")
            .with(Mpi.MPICH_4.compile("pattern"), "linger")
            .start();
    Outcome end = job.awaitLines(4).signal("TERM").finish().expect(143);

    Cluster.assertHellos(end, "host1", "host1", "host2", "host2");
    assertPattern(TraceResults.in(sandbox), false);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void mpi4pyBehindAScript(Mpi mpi, Sandbox sandbox) {
    onOneHost(
        sandbox, "sh", "-c", "date >/dev/null; \"$0\" \"$1\"; true", mpi.tool("python"), PYTHON);
  }

  @Test
  void mpi4pyOnTwoHosts(Sandbox sandbox) {
    onTwoHosts(sandbox, Mpi.MPICH_5.tool("python"), PYTHON);
  }

  @ParameterizedTest
  @CsvSource({
    "OPEN_MPI_4, -DHEADER",
    "OPEN_MPI_4, -DMODULE",
    "OPEN_MPI_4, -DF08",
    "MPICH_4, -DHEADER",
    "MPICH_4, -DMODULE",
    "MPICH_4, -DF08"
  })
  @Tag("long")
  void fortran(Mpi mpi, String binding, Sandbox sandbox) {
    onOneHost(sandbox, compileFortran(mpi, sandbox, "pattern", binding));
  }

  @Test
  void theStandardAbi(Sandbox sandbox) {
    onOneHost(sandbox, Mpi.compileForStandardAbi("pattern", "mpich5"));
  }

  @Tag("long")
  @Test
  void theStandardAbiOfIntelMpi(Sandbox sandbox) {
    onOneHost(sandbox, "env", "FI_TCP_IFACE=lo", Mpi.compileForStandardAbi("pattern", "intel"));
  }

  @Test
  void jvmRanksWithTheirRegionsAndTheirOwnIds(Sandbox sandbox) throws IOException {
    onOneHost(sandbox, Programs.jar(PatternRank.class));

    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("regions", "rank", "name", "count"))
        .hasSize(8)
        .contains("3 <rings> 1", "3 step 10");
    assertThat(results.rows("communicators", "name", "id"))
        .contains("bridge " + Files.readString(sandbox.file("bridge.id")));
  }

  @Test
  void jvmRanksWithAGridAndNonBlockingCollectives(Sandbox sandbox) {
    Outcome job = sandbox.convene("--trace t -n 4").with(Programs.jar(GridRank.class)).run();

    Host.assertHellos(job.expect(0), 4);
    assertThat(TraceResults.in(sandbox).calls(3))
        .containsAllEntriesOf(
            Map.of(
                "MPI_Cart_create", "1/0",
                "MPI_Cart_sub", "1/0",
                "MPI_Neighbor_alltoallw", "1/24",
                "MPI_Ineighbor_alltoallw", "1/24",
                "MPI_Iallreduce", "2/16",
                "MPI_Wait", "3/0"));
  }

  @Test
  void jvmRanksWithEachModeOfSending(Sandbox sandbox) {
    Outcome job = sandbox.convene("--trace t -n 2").with(Programs.jar(ModesRank.class)).run();

    Host.assertHellos(job.expect(0), 2);
    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.calls(1))
        .containsAllEntriesOf(
            Map.of(
                "MPI_Issend", "1/1",
                "MPI_Mprobe", "1/0",
                "MPI_Mrecv", "1/1",
                "MPI_Improbe", "1/0",
                "MPI_Imrecv", "1/2",
                "MPI_Ssend", "1/4",
                "MPI_Recv", "1/32"))
        .containsAllEntriesOf(
            Map.of(
                "MPI_Recv_init", "1/20",
                "MPI_Ssend_init", "1/16",
                "MPI_Send_init", "1/32",
                "MPI_Start", "2/0",
                "MPI_Startall", "2/0"));
    assertThat(results.rows("messages", "from", "to", "count", "bytes"))
        .containsExactlyInAnyOrder("0 1 6 55", "1 0 6 55");
    results.assertArrows(12);
    assertThat(results.summary().get("notes")).isEmpty();
  }

  @Test
  void jvmRanksOnTwoHosts(Sandbox sandbox) {
    onTwoHosts(sandbox, Programs.jar(PatternRank.class));
  }

  @Test
  void openMpi4OnTwoHostsEvenIfAClockWasMisread(Sandbox sandbox) throws IOException {
    onTwoHosts(sandbox, Mpi.OPEN_MPI_4.compile("pattern"));
    for (String nanoseconds : List.of("-300000000", "300000000")) {
      Files.writeString(sandbox.file("t/logs/host2.clock"), nanoseconds);
      sandbox.convene("trace t").run().expect(0);
      assertPattern(TraceResults.in(sandbox));
    }
  }

  static Path compileFortran(Mpi mpi, Sandbox sandbox, String name, String flag) {
    Peers.debian("/usr/bin/gfortran");
    sandbox
        .command(mpi.tool("mpif90"), flag, "-g", "-fallow-argument-mismatch", "-w", "-o", name)
        .with(Checkout.PROGRAMS.resolve("fortran/" + name + ".F90"))
        // conda-forge's wrapper wants conda-forge's compiler, and its libraries depend on newer
        // ones than the system's.
        .with("-Wl,--allow-shlib-undefined")
        .env("OMPI_FC", "gfortran")
        .run()
        .expect(0);
    return sandbox.file(name);
  }

  private static void onOneHost(Sandbox sandbox, Object... program) {
    Outcome job = sandbox.convene("--trace t -n 4").with(program).run().expect(0);

    Host.assertHellos(job, 4);
    assertThat(job.stderr().lines()).hasSize(4).endsWith("convene: the report is t/report.html");
    assertThat(sandbox.file("t/logs").toFile().list()).hasSize(5);
    assertPattern(TraceResults.in(sandbox));
    sandbox.assertNothingLeft();
  }

  private static void onTwoHosts(Sandbox sandbox, Object... program) {
    Cluster cluster = Cluster.shared();
    Outcome job =
        cluster.convene(sandbox, "--trace t -H host1:2,host2:2").with(program).run().expect(0);

    Cluster.assertHellos(job, "host1", "host1", "host2", "host2");
    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("ranks", "host")).containsExactly("host1", "host1", "host2", "host2");
    assertThat(sandbox.file("t/logs/host2.clock")).content().matches("-?\\d{1,9}\n");
    assertPattern(results);
    cluster.awaitNothingLeft(sandbox);
  }

  private static void assertPattern(TraceResults results) {
    assertPattern(results, true);
    assertThat(results.summary().get("notes")).isEmpty();
  }

  private static void assertPattern(TraceResults results, boolean finalized) {
    for (int rank = 0; rank < 4; rank++) {
      Map<String, String> calls = results.calls(rank);
      assertThat(calls.remove(calls.containsKey("MPI_Init") ? "MPI_Init" : "MPI_Init_thread"))
          .isEqualTo("1/0");
      assertThat(calls.remove("MPI_Finalize")).isEqualTo(finalized ? "1/0" : null);
      assertThat(calls).as("rank %d", rank).isEqualTo(callsOf(rank));
    }
    assertThat(results.rows("communicators", "name", "kind", "members"))
        .map(row -> row.replace("MPI_COMM_WORLD", "world"))
        .containsExactlyInAnyOrder(
            "world intra [0,1,2,3]",
            TWIN + " intra [0,1,2,3]",
            "even intra [2,0]",
            "odd intra [3,1]",
            "bridge inter [2,0,3,1]",
            "merged intra [2,0,3,1]",
            "again intra [0,1,2,3]");
    assertThat(results.rows("messages", "from", "to", "count", "bytes"))
        .hasSize(12)
        .contains("0 1 10 4000", "0 2 1 8", "0 3 6 812", "2 1 6 812", "3 2 5 800");
    results.assertArrows(MESSAGES);

    List<String> ids = results.rows("communicators", "id");
    assertThat(ids).doesNotHaveDuplicates();
    assertThat(results.events("X"))
        .filteredOn(event -> !event.get("cat").asText().matches("region|lifecycle"))
        .allMatch(event -> ids.contains(event.at("/args/comm").asText()));
  }

  private static Map<String, String> callsOf(int rank) {
    Map<String, String> calls = new HashMap<>();
    calls.put("MPI_Send", rank % 2 == 0 ? "11/4012" : "10/4000");
    calls.put("MPI_Recv", rank % 2 == 1 ? "11/4012" : "10/4000");
    calls.putAll(Map.of("MPI_Isend", "5/800", "MPI_Irecv", "5/800", "MPI_Waitall", "5/0"));
    calls.putAll(Map.of("MPI_Sendrecv", "1/16", "MPI_Allreduce", "3/96", "MPI_Bcast", "1/1000"));
    calls.putAll(Map.of("MPI_Barrier", "3/0", "MPI_Comm_dup", "2/0", "MPI_Comm_split", "1/0"));
    calls.putAll(Map.of("MPI_Intercomm_create", "1/0", "MPI_Intercomm_merge", "1/0"));
    calls.putAll(Map.of("MPI_Comm_set_name", "5/0", "MPI_Comm_free", "5/0"));
    return calls;
  }
}
