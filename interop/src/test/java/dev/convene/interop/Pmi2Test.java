package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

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
    Outcome job = sandbox.convene("-n 4").with(client()).run().expect(0);

    Host.assertHellos(job, 4);
    assertThat(job.stderr()).isEmpty();
  }

  @Test
  void abortEndsTheJobWithItsReason(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 4").with(client(), "out of cheese").run().expect(1);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "aborted", "out of cheese");
    sandbox.assertNothingLeft();
  }

  private static Path client() {
    Peers.debian("/usr/include/slurm/pmi2.h");
    return Programs.c("pmi2_client", List.of("-lpmi2"));
  }
}
