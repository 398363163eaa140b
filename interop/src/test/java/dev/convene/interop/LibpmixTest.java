package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A C client on each release of libpmix. It checks every answer itself: see pmix_client.c. */
@Sandboxed
@ParameterizedClass
@EnumSource(Libpmix.class)
class LibpmixTest {
  private static final int RANKS = 4;

  private final Libpmix library;

  LibpmixTest(Libpmix library) {
    this.library = library;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "types",
        "scopes",
        "late-commit",
        "fences",
        "facts",
        "hopeless-gets",
        "events",
        "unsupported"
      })
  void scenario(String name, Sandbox sandbox) {
    Outcome job = play(name, sandbox).run().expect(0);

    assertAllFinished(job);
    assertThat(job.notices()).isEmpty();
  }

  /** When it is offered only the older protocols, libpmix uses the encoding of libpmix 3. */
  @Test
  void typesInFixedWidthIntegers(Sandbox sandbox) {
    Command older =
        sandbox
            .convene("-n")
            .with(RANKS, "env", "-u", "PMIX_SERVER_URI41", "-u", "PMIX_SERVER_URI4");

    assertAllFinished(older.with(library.compile("pmix_client"), "types").run().expect(0));
  }

  @Test
  void registeredFilesGoWithTheJob(Sandbox sandbox) {
    assertAllFinished(play("cleanup", sandbox).run().expect(0));

    assertThat(sandbox.directory().toFile().list())
        .containsExactlyInAnyOrder("kept-0", "kept-1", "kept-2", "kept-3");
  }

  @Test
  void abortEndsTheJobWithItsCodeAndReason(Sandbox sandbox) {
    Outcome job = play("abort", sandbox).run().expect(9);

    assertThat(job.notices().getFirst()).contains(Host.rank(1), "aborted", "out of cheese");
    sandbox.assertNothingLeft();
  }

  private Command play(String scenario, Sandbox sandbox) {
    return sandbox.convene("-n").with(RANKS, library.compile("pmix_client"), scenario);
  }

  /** Each rank names the library that it really loaded. */
  private void assertAllFinished(Outcome job) {
    assertThat(job.lines()).hasSize(RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
      assertThat(job.stdout())
          .contains(
              "rank %d of %d on %s with OpenPMIx %d."
                  .formatted(rank, RANKS, Host.NAME, library.major()));
    }
  }
}
