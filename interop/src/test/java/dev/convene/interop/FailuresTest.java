package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The first failure ends the job, sets its exit status and is reported in a few lines. */
@Sandboxed
class FailuresTest {
  @ParameterizedTest
  @EnumSource
  void earlyExitWhileOthersAreInABarrier(Mpi mpi, Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 4").with(mpi.compile("mpi_failure"), "exit", 5).run().expect(5);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "code 5");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void stderrBeforeAnAbortIsNeverLost(Mpi mpi, Sandbox sandbox) {
    for (int run = 0; run < 5; run++) {
      assertAbortShowsLastStderrLines(mpi, sandbox);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void stderrBeforeAnAbortSurvivesManyMoreRuns(Mpi mpi, Sandbox sandbox) {
    for (int run = 0; run < 50; run++) {
      assertAbortShowsLastStderrLines(mpi, sandbox);
    }
  }

  @ParameterizedTest
  @CsvSource({"OPEN_MPI_5, 0", "OPEN_MPI_4, 256", "MPICH_5, 256"})
  void abortIsNeverASuccess(Mpi mpi, int code, Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 2").with(mpi.compile("mpi_failure"), "abort", code).run().expect(1);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "aborted", "code " + code);
  }

  @Test
  void deathBySignalIsNamed(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 3")
            .script("((PMIX_RANK == 2)) && kill -SEGV $$; exec sleep 600")
            .run()
            .expect(139);

    assertThat(job.notices()).hasSize(2).first().asString().contains(Host.rank(2), "SIGSEGV");
  }

  @Test
  void ranksThatConveneStoppedDoNotGiveTheStatus(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 2")
            .script(
                """
                if ((PMIX_RANK == 1)); then await trapped; exit 3; fi
                trap 'echo stopped; exit 99' TERM
                touch trapped
                sleep 600 & wait
                """)
            .run()
            .expect(3);

    assertThat(job.lines()).containsExactly("stopped");
    assertThat(job.notices()).singleElement().asString().contains(Host.rank(1), "code 3");
  }

  @Test
  void reportEndsWithTheFailedRanksLastLines(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 2")
            .script(
                """
                if ((PMIX_RANK == 0)); then echo innocent >&2; touch said; exec sleep 600; fi
                await said
                seq -f 'step %g' 1000 >&2
                exit 4
                """)
            .run()
            .expect(4);

    assertThat(job.stdout()).isEmpty();
    assertThat(job.notices()).hasSizeLessThan(10).noneMatch(line -> line.contains("innocent"));
    assertThat(job.notices().getLast()).endsWith("step 1000");
  }

  @Test
  void timeoutGives124(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2 --timeout 300ms sleep 600").run().expect(124);

    assertThat(job.stderr()).contains("ran out of time");
    sandbox.assertNothingLeft();
  }

  private static void assertAbortShowsLastStderrLines(Mpi mpi, Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 2").with(mpi.compile("mpi_failure"), "abort", 7).run().expect(7);

    assertThat(job.stderr().lines()).contains("the last words of rank 1");
    assertThat(job.notices().getFirst()).contains(Host.rank(1), "aborted", "code 7");
  }
}
