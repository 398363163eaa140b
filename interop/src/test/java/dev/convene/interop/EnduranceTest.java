package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Many runs in a row, none of which may hang, fail or leave anything. */
@Sandboxed
@Tag("long")
class EnduranceTest {
  @Test
  void twoHundredLaunchesOf64Ranks(Sandbox sandbox) {
    for (int run = 0; run < 200; run++) {
      assertThat(sandbox.convene("-n 64 true").run().expect(0).stderr()).isEmpty();
    }
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void fiftyHellos(Mpi mpi, Sandbox sandbox) {
    for (int run = 0; run < 50; run++) {
      Host.assertHellos(sandbox.convene("-n 4").with(mpi.compile("hello")).run().expect(0), 4);
    }
    sandbox.assertNothingLeft();
  }
}
