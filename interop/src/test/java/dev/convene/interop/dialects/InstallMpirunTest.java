package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code convene install-mpirun}, and what its stand-ins pass on. */
@Sandboxed
class InstallMpirunTest {
  /** Installs the stand-ins in {@code bin}, and returns a PATH that starts there. */
  static String install(String dialect, Sandbox sandbox) {
    sandbox.convene("install-mpirun bin --dialect " + dialect).run().expect(0);
    return path(sandbox.file("bin"));
  }

  private static String path(Path first) {
    return first + ":" + Checkout.INSTALLED.resolve("bin") + ":/usr/bin:/bin";
  }

  @ParameterizedTest
  @CsvSource({
    "openmpi416, openmpi4, orterun",
    "openmpi5, openmpi5, prterun",
    "mpich5, mpich, mpiexec.hydra",
    "intel, intel, mpiexec.hydra"
  })
  void itTakesTheDialectOfTheLauncherOnPath(
      String peer, String dialect, String alias, Sandbox sandbox) {
    Path real = Peers.conda(peer + "/bin/mpirun");
    Command install = sandbox.convene("install-mpirun new/bin");
    assertThat(install.env("PATH", path(real.getParent())).run().expect(0).lines())
        .startsWith("dialect " + dialect + ", from " + real)
        .endsWith("put that directory first on PATH");
    for (String name : List.of("mpirun", "mpiexec", alias)) {
      Command job = sandbox.command("new/bin/" + name, "-n", 1, Mpi.MPICH_5.compile("hello"));
      Host.assertHellos(job.run().expect(0), 1);
    }
    // A stand-in answers as its launcher does, so a second installation keeps the dialect.
    assertThat(install.env("PATH", path(sandbox.file("new/bin"))).run().expect(0).lines())
        .hasSize(2)
        .startsWith("dialect " + dialect + ", from " + sandbox.file("new/bin/mpirun"));
  }

  @Test
  void itAsksForADialectThatItCannotTell(Sandbox sandbox) {
    Command install = sandbox.convene("install-mpirun bin");
    assertThat(
            install
                .under("env", "PATH=" + Checkout.INSTALLED.resolve("bin"))
                .run()
                .expect(125)
                .stderr())
        .contains("no mpirun or mpiexec on PATH", "--dialect");
    sandbox.writeProgram("other/mpirun", "#!/bin/sh\necho Other MPI 1.0\n");
    assertThat(install.env("PATH", path(sandbox.file("other"))).run().expect(125).stderr())
        .contains("other/mpirun", "'Other MPI 1.0'", "--dialect");
    assertThat(install.with("--dialect", "hydra").run().expect(125).stderr())
        .contains("--dialect needs openmpi4, openmpi5, mpich or intel, not 'hydra'");
    assertThat(sandbox.file("bin")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo mine >bin/mpiexec",
        "ln -s /bin/true bin/mpiexec",
        "ln -s gone bin/mpiexec",
        "mkdir bin/mpiexec"
      })
  void itOverwritesNothingThatItDidNotWrite(String make, Sandbox sandbox) {
    sandbox.shell("mkdir bin; " + make).run().expect(0);
    Command list = sandbox.command("ls", "-liA", "--full-time", "bin");
    String before = list.run().expect(0).stdout();
    assertThat(sandbox.convene("install-mpirun bin --dialect mpich").run().expect(125).stderr())
        .contains("it has mpiexec, which this command did not make");
    assertThat(list.run().stdout()).isEqualTo(before);
  }

  @Test
  void itReplacesItsOwnLinksEvenOfARemovedInstallation(Sandbox sandbox) {
    install("openmpi4", sandbox);
    sandbox
        .shell("ln -sf /gone/lib/convene-as-openmpi4 bin/mpirun; echo mine >bin/prterun")
        .run()
        .expect(0);
    install("intel", sandbox);
    assertThat(sandbox.command("ls", "-A", "bin").run().lines())
        .containsExactlyInAnyOrder("mpirun", "mpiexec", "mpiexec.hydra", "prterun");
    assertThat(sandbox.command("bin/mpirun", "-V").run().expect(0).stdout()).contains("Intel(R)");
  }

  /** With LD_LIBRARY_PATH, the entry point runs itself again. */
  @ParameterizedTest
  @ValueSource(strings = {"A", "LD_LIBRARY_PATH"})
  void argumentsFunctionsAndDescriptorsArriveUnchanged(String variable, Sandbox sandbox) {
    String script =
        """
        show() { printf '<%q>' "$@"; echo; cat <&7; printenv odd.name; }
        export -f show
        env odd.name=kept mpirun -n 1 bash -c 'show "$@"' bash '' 'a  b' '*' '$x' $'\\377' -n 7<<<seven
        """;
    Command job = sandbox.shell(script).env("PATH", install("mpich", sandbox)).env(variable, "/x");
    assertThat(job.run().expect(0).lines())
        .containsExactly("<''><a\\ \\ b><\\*><\\$x><$'\\377'><-n>", "seven", "kept");
  }

  @Test
  void theStandInIsConvenesOwnProcessAndPassesSignalsOn(Sandbox sandbox) {
    install("mpich", sandbox);
    Running job =
        sandbox
            .command("bin/mpiexec", "-n", 1)
            .script("trap 'echo USR1' USR1; echo $PPID; while :; do sleep 0.1 & wait; done")
            .start()
            .awaitLines(1);
    assertThat(job.stdout()).isEqualTo(job.pid() + "\n");
    job.signal("USR1").awaitStdout("USR1").signal("TERM").finish().expect(143);
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "ps", "run", "help"})
  void aProgramMayHaveTheNameOfASubcommand(String name, Sandbox sandbox) {
    String path = install("mpich", sandbox);
    sandbox.writeProgram("bin/" + name, "#!/bin/sh\necho $1 of $PMI_SIZE\n");
    assertThat(sandbox.command("mpiexec", name, "mine").env("PATH", path).run().expect(0).lines())
        .containsExactly("mine of 1");
  }

  /** A host that is named twice in a list gets its ranks in Hydra's order or in Open MPI's. */
  @Test
  void aRanksOwnConveneHasNoDialectFromTheStandIn(Sandbox sandbox) {
    install("mpich", sandbox);
    Object[] plan = {"--dry-run", "-H", "a,b,a", "-n", 3, "true"};
    Command standIn = sandbox.command("bin/mpirun");
    assertThat(hosts(standIn.with(plan))).containsExactly("a", "b", "a");
    assertThat(hosts(standIn.with("-n", 1, "convene").with(plan))).containsExactly("a", "a", "b");
  }

  private static List<String> hosts(Command plan) {
    return plan.run().expect(0).lines().subList(1, 4).stream()
        .map(row -> row.strip().split(" +", -1)[1])
        .toList();
  }
}
