package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Root needs no flag, and other users need no privilege. */
@Sandboxed
class UsersTest {
  @Test
  void root(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "the tests do not run as root");

    Outcome job =
        sandbox
            .convene("-n 2")
            .script("((UID == 0)) && exec \"$1\"")
            .with(Mpi.OPEN_MPI_5.compile("hello"))
            .run();

    Host.assertHellos(job.expect(0), 2);
  }

  /** Uses Debian's MPIs, since the others are in the cache of the user who runs the tests. */
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_4"})
  void nobody(Mpi mpi, Sandbox sandbox) {
    Command convene = Host.asNobody(sandbox).with(Checkout.installForNobody(sandbox));
    sandbox.command("cp", mpi.compile("hello"), mpi.compile("mpi_failure"), ".").run().expect(0);

    assertThat(convene.with("-n", 1, "id", "-u").run().expect(0).lines()).containsExactly("65534");
    Outcome job = convene.with("-n", 4, "./hello").run().expect(0);
    Host.assertHellos(job, 4);
    assertThat(job.stderr()).isEmpty();
    assertThat(convene.with("-n", 4, "./mpi_failure", "abort", 7).run().expect(7).stderr())
        .contains(Host.rank(1));
    sandbox.assertNothingLeft();
  }
}
