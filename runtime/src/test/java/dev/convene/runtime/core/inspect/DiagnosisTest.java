package dev.convene.runtime.core.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
  private static Inspection.Rank idle(int rank) {
    return new Inspection.Rank(rank, "a", 1, Inspection.State.JOINED, "");
  }

  /** Functions come innermost first. Those of MPI have no line. */
  private static Inspection.Rank rank(int rank, String... functions) {
    List<StackFrame> frames =
        Stream.of(functions)
            .map(
                name ->
                    name.contains("MPI_") || name.startsWith("ompi_")
                        ? StackFrame.of(name, "", "/lib/libmpi.so", false)
                        : StackFrame.of(name, "/src/x.c:7:2", "/bin/x", true))
            .toList();
    return idle(rank).at(StackFrame.fold(frames, ""), frames);
  }

  private static Inspection of(Inspection.Rank... ranks) {
    return new Inspection(List.of(ranks), Map.of(), List.of());
  }

  @Test
  void stacksAreMergedUntilOneEndsOrTheyPart() {
    Inspection job =
        of(
            rank(0, "PMPI_Recv", "step", "main"),
            rank(1, "step", "main"),
            rank(2, "PMPI_Recv", "step", "main"),
            rank(3, "PMPI_Recv", "read", "step", "main"),
            idle(4));
    assertThat(StackTree.of(job).stream().flatMap(tree -> tree.lines().stream()))
        .containsExactly(
            "ranks 0-3:",
            "  main at x.c:7",
            "  step at x.c:7",
            "  rank 3:",
            "    read at x.c:7",
            "    PMPI_Recv in libmpi.so",
            "  ranks 0,2:",
            "    PMPI_Recv in libmpi.so");
  }

  @Test
  void parameterTypesAreLeftOutOfALine() {
    Inspection job =
        of(rank(0, "S::go(void (*)(int)) const", "(anonymous namespace)::run", "T::operator()()"));
    assertThat(Diagnosis.of(job).lines())
        .containsExactly(
            "rank 0 is in S::go at x.c:7, from (anonymous namespace)::run at x.c:7 < T::operator() at x.c:7 (on a)");
  }

  @Test
  void aFortranProcedureHasItsModulesName() {
    assertThat(Diagnosis.of(of(rank(0, "__mesh_MOD_halo", "solver"))).lines())
        .containsExactly("rank 0 is in mesh::halo at x.c:7, from solver at x.c:7 (on a)");
  }

  @Test
  void pythonThatWaitsForItsThreadsIsNotNamedByASystemCall() {
    List<StackFrame> frames =
        List.of(
            StackFrame.of("futex_wait", "", "libc.so.6", false),
            StackFrame.of("_shutdown", "/lib/python3.11/threading.py:1583", "", false));
    assertThat(StackFrame.fold(frames, "").call()).isEqualTo("_shutdown");
  }

  @Test
  void onlyRanksWithAStackAreSaidNotToBeFinalizing() {
    Inspection.Rank silent = rank(0, "PMPI_Finalize", "main");
    Inspection.Rank failed = rank(1, "ompi_mpi_finalize", "main").withStderr(List.of("no mesh"));
    Inspection.Rank unknown =
        idle(2).at(new Inspection.Place("sleeping", List.of(), "no gdb", ""), List.of());
    assertThat(Diagnosis.of(of(silent, failed, unknown)).earlyFinalize()).isEmpty();
    assertThat(Diagnosis.of(of(silent, failed, unknown, rank(3, "PMPI_Recv", "main"))).lines())
        .containsSequence(
            "ranks 0-1 are finalizing while rank 3 is not",
            "the last lines of rank 1 on stderr:",
            "  | no mesh");
  }
}
