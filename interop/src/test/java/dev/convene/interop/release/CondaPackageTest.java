package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Platforms;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The conda packages, as micromamba installs them. They run on only glibc and BusyBox. */
@Sandboxed
@Tag("long")
class CondaPackageTest {
  private static final Duration INSTALL_LIMIT = Duration.ofMinutes(10);

  private static final String HELLO =
      """
      import os
      from mpi4py import MPI
      world = MPI.COMM_WORLD
      total = world.allreduce(world.rank + 1)
      print(f"rank {world.rank} of {world.size} on {os.uname().nodename}: sum {total}")
      """;

  private static final String EXECUTOR =
      """
      import convene
      def size():
          from mpi4py import MPI
          return MPI.COMM_WORLD.size
      with convene.Executor(ranks=2) as executor:
          print(executor.submit(size).result())
      """;

  @Test
  void theyRunJobsOfTheMpiInTheirEnvironment(Sandbox sandbox) {
    // The clone takes the packages from the cache that interop/peers has filled.
    Path peer = Peers.conda("conda-user/.installed").getParent();
    sandbox
        .shell("micromamba create -qy --offline --clone \"$1\" -p \"$PWD/env\"")
        .with(peer)
        .env(System.getenv())
        .env("HOME", sandbox.home())
        .env("MAMBA_ROOT_PREFIX", peer.resolve("../../conda").normalize())
        .limit(INSTALL_LIMIT)
        .run()
        .expect(0);
    Command user = activated(sandbox);
    install(user, sandbox, "install", "convene-python");

    assertThat(user.with("sh", "-c", "command -v java || echo none").run().expect(0).lines())
        .containsExactly("none");
    Host.assertHellos(user.with("convene", "-n", 2, "python", "-c", HELLO).run().expect(0), 2);
    assertThat(user.with("python", "-c", EXECUTOR).run().expect(0).lines()).containsExactly("2");
    AotCaches.assertUsed(user.with("convene"), "env/libexec/convene", sandbox);
    manAndTheShellsFindTheirFiles(sandbox);
  }

  /** An installer copies where its cache is on another file system, and else makes hard links. */
  @ParameterizedTest
  @ValueSource(strings = {"--no-always-copy", "--always-copy"})
  void theCommandKeepsToItsOwnFilesAndUsesItsAotCaches(String method, Sandbox sandbox) {
    // micromamba runs a post-link script only with Bash, which this environment lacks.
    install(sandbox.command(), sandbox, "create", method, "convene");

    String outside =
        "find env ! -type d | grep -Ev '^env/(conda-meta|(libexec|share/doc)/convene)/'";
    assertThat(sandbox.shell(outside).run().expect(0).lines())
        .containsExactlyInAnyOrder(
            "env/bin/convene",
            "env/bin/.convene-post-link.sh",
            "env/share/man/man1/convene.1",
            "env/share/bash-completion/completions/convene",
            "env/share/zsh/site-functions/_convene");
    AotCaches.assertUsed(activated(sandbox).with("convene"), "env/libexec/convene", sandbox);
    sandbox.command("mv", "env", "moved").run().expect(0);
    AotCaches.assertUsed(sandbox.command("moved/bin/convene"), "moved/libexec/convene", sandbox);
  }

  /** The shells are the environment's, and man is Debian's. */
  private static void manAndTheShellsFindTheirFiles(Sandbox sandbox) {
    String script =
        """
        PATH=$PWD/env/bin:/usr/bin:/bin
        man -w convene
        bash -c '. env/share/bash-completion/bash_completion; __load_completion convene && complete -p convene'
        zsh -fc 'autoload compinit; compinit -u -D; echo $_comps[convene]'
        """;

    assertThat(sandbox.shell(script).run().expect(0).lines())
        .satisfiesExactly(
            page -> assertThat(page).isEqualTo(sandbox.file("env/share/man/man1/convene.1") + ""),
            bash -> assertThat(bash).contains("-F _convene"),
            zsh -> assertThat(zsh).isEqualTo("_convene"));
  }

  private static void install(Command system, Sandbox sandbox, Object... words) {
    Path channel = Release.shared().checkout().resolve("target/conda");
    sandbox.shell("cp \"$(command -v micromamba)\" .").env(System.getenv()).run().expect(0);
    system
        .with("./micromamba")
        .with(words)
        .with("-qy", "--offline", "--override-channels", "-c", channel, "-p", sandbox.file("env"))
        .limit(INSTALL_LIMIT)
        .run()
        .expect(0);
  }

  private static Command activated(Sandbox sandbox) {
    return Platforms.onGlibc("2.28", sandbox).with("env", "PATH=" + sandbox.file("env/bin:/bin"));
  }
}
