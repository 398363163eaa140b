package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;

/** The resource limits of a login node. */
@Sandboxed
class LimitsTest {
  @Test
  void softLimitOnFilesIsRaisedForConveneAlone(Sandbox sandbox) {
    Outcome job =
        sandbox.shell("ulimit -Sn 128; convene -n 128 sh -c 'ulimit -Sn'").run().expect(0);

    assertThat(job.lines()).hasSize(128).containsOnly("128");
  }

  @Test
  void hardLimitOnFilesIsNamedBeforeAnyRankStarts(Sandbox sandbox) {
    Outcome job = sandbox.shell("ulimit -n 32; convene -n 128 touch ran").run().expect(125);

    assertThat(job.stderr()).hasLineCount(1).contains("hard limit is 32", "ulimit");
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @Test
  void runsInTwoGigabytesOfAddressSpace(Sandbox sandbox) {
    Outcome job =
        sandbox.shell("ulimit -v 2000000; convene -n 2 printenv PMIX_RANK").run().expect(0);

    assertThat(job.lines()).containsExactlyInAnyOrder("0", "1");
    assertThat(job.stderr()).isEmpty();
  }
}
