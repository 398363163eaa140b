package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An MPICH program with no launcher spawns, while the {@code mpiexec} on its PATH is Convene. */
@Sandboxed
class SingletonTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "convene install-mpirun --dialect mpich bin",
        "mkdir bin; ln -s \"$(command -v convene)\" bin/mpiexec",
        "mkdir bin; printf '#!/bin/sh\\nconvene \"$@\"\\nexit\\n' >bin/mpiexec; chmod +x bin/mpiexec"
      })
  void itSpawns(String install, Sandbox sandbox) {
    sandbox.shell(install).run().expect(0);
    // The pipe ends when the children and Convene have ended too.
    Outcome outcome =
        sandbox
            .shell("PATH=$PWD/bin:$PATH $1 spawn | cat")
            .with(Mpi.MPICH_5.compile("mpi_dynamic"))
            .run()
            .expect(0);
    assertThat(outcome.lines())
        .containsExactlyInAnyOrder(
            "parent 0 of 1 on " + Host.NAME + " met 3",
            "child 0 of 2 on " + Host.NAME + " met 3",
            "child 1 of 2 on " + Host.NAME + " met 3");
    assertThat(outcome.notices()).isEmpty();
    awaitEnd(sandbox);
  }

  @ParameterizedTest
  @CsvSource({"parent, 3", "abort, 4", "child, 143"})
  void aFailureOnEitherSideEndsBoth(String who, int status, Sandbox sandbox) {
    singleton(who, sandbox).run().expect(status);
    awaitEnd(sandbox);
  }

  @Test
  void itDoesNotWaitForAConveneThatCannotStart(Sandbox sandbox) {
    sandbox.write("convene/defaults", "--timeout never\n");
    Running program =
        singleton("parent", sandbox).env("XDG_CONFIG_HOME", sandbox.directory()).start();
    program.finish().expect(143);
    awaitEnd(sandbox);
    assertThat(program.stderr()).contains("defaults, line 1: --timeout needs");
  }

  @Test
  void badArgumentsAreRefused(Sandbox sandbox) {
    assertThat(sandbox.convene("-pmi_args 1").run().expect(125).stderr())
        .contains("-pmi_args needs PORT INTERFACE KEY PID");
    assertThat(sandbox.convene("-pmi_args 1 a b nobody").run().expect(125).stderr())
        .contains("-pmi_args needs the PID of this command");
  }

  private static Command singleton(String who, Sandbox sandbox) {
    return sandbox
        .command(Mpi.MPICH_5.compile("mpi_singleton"), who)
        .env("PATH", InstallMpirunTest.install("mpich", sandbox));
  }

  private static void awaitEnd(Sandbox sandbox) {
    Await.until("the end of Convene and the children", () -> sandbox.processes().isEmpty());
    sandbox.assertNothingLeft();
  }
}
