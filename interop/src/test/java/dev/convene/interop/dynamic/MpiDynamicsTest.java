package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** MPI's dynamic processes, on each MPI that has them under its own launcher. See mpi_dynamic.c. */
@Sandboxed
@ParameterizedClass
@EnumSource(Hosts.class)
class MpiDynamicsTest {
  /**
   * Debian's MPICH 4 is built on UCX, where it can neither spawn nor open a port, and may hang in
   * MPI_Finalize across hosts. {@link NamesTest} has what it can do.
   */
  private static final String UNFIT = "MPICH_4";

  /** UCX warns on stdout of requests that MPICH 5 leaves behind after a disconnect. */
  private static final Map<String, String> QUIET = Map.of("UCX_LOG_LEVEL", "error");

  private final Hosts hosts;

  MpiDynamicsTest(Hosts hosts) {
    this.hosts = hosts;
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = UNFIT)
  void spawnAndMerge(Mpi mpi, Sandbox sandbox) {
    assertMet(play(mpi, "spawn", sandbox), sandbox, "parent", "child", "child");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = UNFIT)
  @Tag("long")
  void spawnMultiple(Mpi mpi, Sandbox sandbox) {
    assertMet(play(mpi, "spawn-multiple", sandbox), sandbox, "parent", "first", "second");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = UNFIT)
  void acceptAndConnectByName(Mpi mpi, Sandbox sandbox) {
    // An address of UCX, MPICH 5's default, is too long for the name of a port.
    Command ports = play(mpi, "ports", sandbox).env("MPIR_CVAR_CH4_NETMOD", "ofi");

    assertMet(ports, sandbox, "server", "client", "client");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = UNFIT)
  void publishLookupAndUnpublish(Mpi mpi, Sandbox sandbox) {
    Command names = hosts.convene(sandbox, "-n 2 --map-by node");

    assertThat(names.with(mpi.compile("mpi_dynamic"), "names").run().expect(0).lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on " + hosts.first() + " met 2",
            "rank 1 of 2 on " + hosts.second() + " met 2");
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  @Tag("long")
  void theHostKeyOutranksFreeSlots(Mpi mpi, Sandbox sandbox) {
    Command convene =
        hosts == Hosts.ONE
            ? sandbox.convene("-n 2")
            : Cluster.shared().convene(sandbox, "-n 2 -H host1:4,host2:2");
    Command spawn =
        convene.env(QUIET).with(mpi.compile("mpi_dynamic"), "spawn", "host", hosts.second());

    assertMet(spawn, sandbox, "parent", "child", "child");
  }

  /** Intel's runtime comes without headers, but has the ABI of MPICH. */
  @ParameterizedTest
  @CsvSource({"spawn-multiple, parent, first, second", "ports, server, client, client"})
  void intelMpi(String scenario, String parents, String first, String second, Sandbox sandbox) {
    Path libraries = Peers.conda("intel/lib");
    Command intel =
        play(Mpi.MPICH_5, scenario, sandbox)
            .env("LD_LIBRARY_PATH", libraries)
            .env("FI_PROVIDER_PATH", libraries)
            .env("WANTED_MPI", "Intel");

    assertMet(
        hosts == Hosts.ONE ? intel.env("FI_TCP_IFACE", "lo") : intel,
        sandbox,
        parents,
        first,
        second);
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void sessions(Mpi mpi, Sandbox sandbox) {
    // On UCX and two hosts, MPICH 5 hangs as the session ends, under its own launcher too.
    Command convene = hosts.convene(sandbox, "-n 4").env("MPIR_CVAR_CH4_NETMOD", "ofi");
    Outcome job = convene.with(mpi.compile("mpi_sessions"), "mpi://WORLD").run();

    Cluster.assertHellos(
        job.expect(0), hosts.first(), hosts.first(), hosts.second(), hosts.second());
  }

  @Test
  void aSessionListsTheProcessSets(Sandbox sandbox) {
    Path program = Mpi.OPEN_MPI_5.compile("mpi_sessions");
    Outcome job =
        hosts
            .convene(sandbox, "-n 1 --pset ice")
            .with(program, "ice", "ocean", ":", "-n", 2, "--pset", "ocean", program, "ice", "ocean")
            .run();

    Cluster.assertHellos(job.expect(0), hosts.first(), hosts.first(), hosts.second());
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void aMissingProgramIsAnErrorThatTheParentCanHandle(Mpi mpi, Sandbox sandbox) {
    Outcome job = play(mpi, "missing", sandbox).run().expect(0);

    assertThat(job.lines()).hasSize(2).allMatch(line -> line.contains("of 2 on " + hosts.first()));
    assertThat(job.notices()).hasSize(2).allMatch(notice -> notice.contains("./missing"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  @Tag("long")
  void poolExecutor(Mpi mpi, Sandbox sandbox) {
    Path pool = Checkout.PROGRAMS.resolve("python/pool.py");
    Command job =
        hosts == Hosts.ONE
            ? sandbox.convene("-n 1")
            : Cluster.shared().convene(sandbox, "-n 1 -H host1:1,host2:2");

    assertThat(job.env(QUIET).with(mpi.tool("python"), pool).run().expect(0).lines())
        .containsExactly("328350 from a world of 2 on " + hosts.second());
  }

  @ParameterizedTest
  @ValueSource(strings = {"kill", "exit"})
  void survivorsShrinkTheirWorldAndFinish(String death, Sandbox sandbox) {
    Outcome job =
        hosts
            .convene(sandbox, "-n 4 --with-ft ulfm")
            .with(Mpi.OPEN_MPI_5.compile("mpi_shrink"), death)
            .run()
            .expect(0);

    Cluster.assertHellos(job, hosts.first(), hosts.second(), hosts.second());
    assertThat(job.notices()).anyMatch(notice -> notice.contains("rank 1 on " + hosts.first()));
    hosts.assertNothingLeft(sandbox);
  }

  private Command play(Mpi mpi, String scenario, Sandbox sandbox) {
    return hosts.convene(sandbox, "-n 2").env(QUIET).with(mpi.compile("mpi_dynamic"), scenario);
  }

  private void assertMet(
      Command command, Sandbox sandbox, String parents, String first, String second) {
    Outcome job = command.run().expect(0);

    assertThat(job.lines())
        .as("%s", job)
        .containsExactlyInAnyOrder(
            parents + " 0 of 2 on " + hosts.first() + " met 4",
            parents + " 1 of 2 on " + hosts.first() + " met 4",
            first + " 0 of 2 on " + hosts.second() + " met 4",
            second + " 1 of 2 on " + hosts.second() + " met 4");
    assertThat(job.notices()).isEmpty();
    hosts.assertNothingLeft(sandbox);
  }
}
