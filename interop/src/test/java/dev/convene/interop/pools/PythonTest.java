package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Io;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Installs the Python package from a wheel, and runs the tests of {@code python/tests} on it. */
@Sandboxed
class PythonTest {
  private static final Path TESTS = Checkout.ROOT.resolve("python/tests");
  private static final Duration LIMIT = Duration.ofMinutes(5);

  @ParameterizedTest
  @ValueSource(strings = {"test_jobs.py", "test_futures.py"})
  void onTheOldestPython(String file, Sandbox sandbox) {
    assertPassed(sandbox.command(install(sandbox, "python-tools"), "-B", TESTS.resolve(file)));
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"openmpi5, Open MPI", "mpich5, MPICH"})
  void mpi4py(String peer, String vendor, Sandbox sandbox) {
    Path python = install(sandbox, peer);
    assertPassed(
        sandbox.command(python, "-B", TESTS.resolve("test_mpi.py")).env("TEST_MPI", vendor));

    // The pool may have fewer cores than the example has ranks.
    sandbox.write("manual.py", codeIn("docs/python.md").replace("=2)", "=2, hosts='localhost:2')"));
    assertThat(sandbox.command(python, "manual.py").run().expect(0).stdout())
        .isEqualTo("[(2, 45), (2, 4950)]\n");
  }

  /** Each host has a /var/tmp of its own, so the second host cannot read the tests' functions. */
  @ParameterizedTest
  @CsvSource({"openmpi5, Open MPI", "mpich5, MPICH"})
  @Tag("long")
  void mpi4pyOnTwoHosts(String peer, String vendor, Sandbox sandbox) {
    String script =
        """
        folder=$(mktemp -d -p /var/tmp); trap 'rm -r "$folder"' EXIT
        cp "$2"/{test_mpi,support}.py "$folder" && "$1" "$folder/test_mpi.py"
        """;
    Command test =
        Cluster.shared().on("host1", sandbox).script(script).with(install(sandbox, peer), TESTS);
    Outcome outcome =
        assertPassed(test.env("TEST_MPI", vendor).env("TEST_POOL", "host1:2,host2:2"));
    assertThat(outcome.stderr()).doesNotContain("skipped");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DaskTest", "NotebookTest", "ManyCallsTest"})
  @Tag("long")
  void clients(String name, Sandbox sandbox) {
    Path python = install(sandbox, "python-clients");
    assertPassed(sandbox.command(python, "-B", TESTS.resolve("test_clients.py"), name));
  }

  @ParameterizedTest
  @ValueSource(strings = {"test_jobs.py", "test_futures.py"})
  @Tag("long")
  void onTheNewestPython(String file, Sandbox sandbox) {
    assertPassed(sandbox.command(install(sandbox, "mpich5"), "-B", TESTS.resolve(file)));
  }

  @Test
  @Tag("long")
  void aLammpsSweepMeltsMoreAtAHigherTemperature(Sandbox sandbox) {
    Peers.debian("/usr/bin/lmp");
    Path python = install(sandbox, "python-tools");
    Command sweep =
        sandbox
            .command(python, Checkout.ROOT.resolve("examples/lammps_sweep.py"), "localhost:2")
            .limit(LIMIT);

    List<String> rows = sweep.run().expect(0).lines();
    assertThat(rows.stream().map(row -> row.replaceAll(":.*", "")))
        .containsExactly(
            "T=1.0 seed=1",
            "T=1.0 seed=2",
            "T=2.0 seed=1",
            "T=2.0 seed=2",
            "T=3.0 seed=1",
            "T=3.0 seed=2");
    List<Double> energies =
        rows.stream().map(row -> Double.valueOf(row.replaceAll(".* ", ""))).toList();
    assertThat(energies).doesNotHaveDuplicates();
    assertThat(List.of(energies.get(0), energies.get(3), energies.get(4))).isSorted();
    assertThat(sandbox.file("melt/T2.0-s1/log.lammps")).content().contains("on 2 procs");

    // As if the sweep had been killed before this case.
    sandbox.shell("rm melt/*/log.lammps melt/T2.0-s1/energy").run().expect(0);
    assertThat(sweep.run().expect(0).lines()).isEqualTo(rows);
    assertThat(sandbox.shell("ls melt/*/log.lammps").run().lines())
        .containsExactly("melt/T2.0-s1/log.lammps");
  }

  /** The first block of Python on a page of the manual. */
  static String codeIn(String page) {
    String text = Io.unchecked(() -> Files.readString(Checkout.ROOT.resolve(page)));
    return text.split("```python\n", -1)[1].split("```", -1)[0];
  }

  /** Gives the Python of a new environment, which has a peer's packages and the wheel. */
  private static Path install(Sandbox sandbox, String peer) {
    Peers.conda("python-tools/bin/pip");
    Path tools = Peers.conda("python-tools");
    sandbox
        .command(Checkout.ROOT.resolve("scripts/python-environment"), tools)
        .with(Peers.conda(peer + "/bin/python"), "environment")
        .run()
        .expect(0);
    return sandbox.file("environment/bin/python");
  }

  private static Outcome assertPassed(Command unittest) {
    Outcome outcome = unittest.limit(LIMIT).run().expect(0);
    assertThat(outcome.stderr()).containsPattern("Ran [1-9]").doesNotContain("Warning:");
    return outcome;
  }
}
