package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tracing of programs that use MPI sessions. */
@Sandboxed
class SessionsTraceTest {
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void withoutMpiInit(Mpi mpi, Sandbox sandbox) {
    assertThat(trace(sandbox, mpi.compile("traced_sessions")).calls(0))
        .doesNotContainKeys("MPI_Init", "MPI_Finalize");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void aSessionOutlivesMpiFinalize(Mpi mpi, Sandbox sandbox) {
    assertThat(trace(sandbox, mpi.compile("traced_sessions"), "world").calls(0))
        .containsAllEntriesOf(Map.of("MPI_Init", "1/0", "MPI_Finalize", "1/0"));
  }

  @Tag("long")
  @Test
  void onTheStandardAbi(Sandbox sandbox) {
    trace(sandbox, Mpi.compileForStandardAbi("traced_sessions", "mpich5"));
  }

  private static TraceResults trace(Sandbox sandbox, Object... program) {
    Outcome job = sandbox.convene("--trace t -n 3").with(program).run().expect(0);

    Host.assertHellos(job, 3);
    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.summary().get("notes")).isEmpty();
    assertThat(results.calls(2))
        .containsAllEntriesOf(Map.of("MPI_Session_init", "3/0", "MPI_Session_finalize", "3/0"))
        .containsAllEntriesOf(
            Map.of("MPI_Comm_create_from_group", "3/0", "MPI_Intercomm_create_from_groups", "1/0"))
        .containsAllEntriesOf(Map.of("MPI_Recv", "2/16", "MPI_Allreduce", "1/4"));
    assertThat(results.rows("communicators", "name", "kind", "members"))
        .map(row -> row.replace("MPI_COMM_WORLD", "world"))
        .containsExactlyInAnyOrder(
            "world intra [0,1,2]",
            "all intra [0,1,2]",
            "ends intra [2,0]",
            "bridge inter [2,0,1]",
            "again intra [0,1,2]");
    assertThat(results.rows("messages", "from", "to", "bytes")).containsExactly("0 2 4", "1 2 12");
    results.assertArrows(2);
    return results;
  }
}
