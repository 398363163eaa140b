package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Slurm's libpmi2 as the client. */
@Sandboxed
class Pmi2Test {
  @Test
  void ranksSwapValuesAndAttributes(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 4").with(client("pmi2_client")).run().expect(0);

    Host.assertHellos(job, 4);
    assertThat(job.stderr()).isEmpty();
  }

  @Test
  void abortEndsTheJobWithItsReason(Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 4").with(client("pmi2_client"), "out of cheese").run().expect(1);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "aborted", "out of cheese");
    sandbox.assertNothingLeft();
  }

  @Test
  void aSpawnOfTwoPrograms(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 1").with(client("pmi2_spawn")).run().expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 runs program 0 with 'a b' and port 7",
            "rank 1 of 2 runs program 1 with 'c' and port 7");
  }

  @Test
  void overPmiFd(Sandbox sandbox) {
    Command convene = sandbox.convene("-n 4 --pmi-fd env -u PMI_PORT -u PMI_ID");

    Host.assertHellos(convene.with(client("pmi2_client")).run().expect(0), 4);
  }

  private static Path client(String name) {
    Peers.debian("/usr/include/slurm/pmi2.h");
    return Programs.c(name, List.of("-lpmi2"));
  }
}
