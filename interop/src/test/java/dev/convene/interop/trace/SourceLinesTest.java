package dev.convene.interop.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The source lines of the calls that waited, and what is said in their place. */
@Sandboxed
class SourceLinesTest {
  private static final Path ASK = Checkout.PROGRAMS.resolve("c/ask.c");

  @Test
  void aLibraryOfAProgramThatIsNotPositionIndependent(Sandbox sandbox) throws IOException {
    compile(sandbox, "-g", "-O2", "-DLIBRARY", "-shared", "-fPIC", "-o", "libask.so");
    compile(sandbox, "-DMAIN", "-no-pie", "-o", "app", "./libask.so");
    trace(sandbox, "./app");

    assertThat(waitOfRank0(sandbox))
        .containsExactly(ASK + " " + lineOf(ASK, "/* waits */") + " ask");
  }

  @Test
  void aProgramThatIsThenCopiedStrippedChangedAndRemoved(Sandbox sandbox) throws IOException {
    compile(sandbox, "-g", "-fPIE", "-pie", "-Wl,--build-id", "-o", "my app");
    Path app = sandbox.file("my app").toRealPath();
    trace(sandbox, app);
    String found = ASK + " " + lineOf(ASK, "/* waits */") + " ask";
    assertThat(waitOfRank0(sandbox)).containsExactly(found);

    Files.setLastModifiedTime(app, FileTime.fromMillis(0));
    assertThat(again(sandbox)).containsExactly(found);

    sandbox.command(Peers.debian("/usr/bin/strip"), "--strip-debug", app).run().expect(0);
    assertThat(again(sandbox))
        .containsExactly("ask my app has no line numbers, so build it with -g");

    compile(sandbox, "-g", "-O2", "-o", "my app");
    assertThat(again(sandbox)).containsExactly(app + " has changed since the job ran");

    Files.delete(app);
    assertThat(again(sandbox)).containsExactly(app + " is gone, or is not on this host");
  }

  @Tag("long")
  @Test
  void aProgramWithNoBuildIdIsKnownByItsSizeAndTime(Sandbox sandbox) throws IOException {
    compile(sandbox, "-g", "-Wl,--build-id=none", "-o", "app");
    trace(sandbox, "./app");
    assertThat(waitOfRank0(sandbox))
        .containsExactly(ASK + " " + lineOf(ASK, "/* waits */") + " ask");

    Files.setLastModifiedTime(sandbox.file("app"), FileTime.fromMillis(0));
    assertThat(again(sandbox))
        .singleElement()
        .asString()
        .endsWith("/app has changed since the job ran");
  }

  @Tag("long")
  @Test
  void withoutAddr2lineTheReportSaysWhatToInstall(Sandbox sandbox) {
    compile(sandbox, "-g", "-o", "app");
    trace(sandbox, "./app");
    sandbox
        .command("sh", "-c", "mkdir bin && ln -s /usr/bin/* bin && rm bin/addr2line")
        .run()
        .expect(0);
    sandbox
        .command(Checkout.INSTALLED.resolve("bin/convene"), "trace", "t")
        .env("PATH", sandbox.file("bin").toString())
        .run()
        .expect(0);

    assertThat(waitOfRank0(sandbox))
        .singleElement()
        .asString()
        .endsWith("addr2line does not start, so install binutils");
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_4"})
  void fortran(Mpi mpi, Sandbox sandbox) throws IOException {
    assertFortran(mpi, "-DWORLD", sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"OPEN_MPI_5, -DWORLD", "OPEN_MPI_5, -DSESSION", "MPICH_4, -DSESSION"})
  void fortranOnOpenMpi5AndInSessions(Mpi mpi, String model, Sandbox sandbox) throws IOException {
    assertFortran(mpi, model, sandbox);
  }

  @Test
  void jvmRanks(Sandbox sandbox) throws IOException {
    trace(sandbox, Programs.jar(AskingRank.class));

    int line =
        lineOf(
            Checkout.PROGRAMS.resolve("java/dev/convene/interop/trace/AskingRank.java"),
            "/* waits */");
    assertThat(waitOfRank0(sandbox))
        .containsExactly("AskingRank.java " + line + " " + AskingRank.class.getName() + ".main");
  }

  private static void assertFortran(Mpi mpi, String model, Sandbox sandbox) throws IOException {
    trace(sandbox, PatternTest.compileFortran(mpi, sandbox, "modern", model));

    Path source = Checkout.PROGRAMS.resolve("fortran/modern.F90");
    TraceResults results = TraceResults.in(sandbox);
    assertThat(results.rows("longestWaits", "name", "file", "line"))
        .contains(
            "MPI_Sendrecv " + source + " " + lineOf(source, "waits in mpi_f08"),
            "MPI_Sendrecv " + source + " " + lineOf(source, "waits in the module mpi"));
    assertThat(results.calls(1))
        .containsAllEntriesOf(
            Map.of("MPI_Irecv", "2/28", "MPI_Waitany", "1/0", "MPI_Allgather", "1/20"))
        .containsKey("MPI_Test");
    results.assertArrows(6);
  }

  private static void compile(Sandbox sandbox, Object... flags) {
    sandbox.command(Mpi.MPICH_4.tool("mpicc"), ASK).with(flags).run().expect(0);
  }

  private static void trace(Sandbox sandbox, Object program) {
    Outcome job = sandbox.convene("--trace t -n 2").with(program).run().expect(0);

    assertThat(job.lines()).containsOnly("size 2");
    assertThat(job.stderr()).contains("convene: the longest waits are in MPI_");
    assertThat(TraceResults.in(sandbox).summary().get("notes")).isEmpty();
  }

  private static List<String> again(Sandbox sandbox) {
    sandbox.convene("trace t").run().expect(0);
    return waitOfRank0(sandbox);
  }

  private static List<String> waitOfRank0(Sandbox sandbox) {
    String start = "MPI_Sendrecv [0] 1 ";
    return TraceResults.in(sandbox)
        .rows("longestWaits", "name", "ranks", "count", "file", "line", "function", "whyNoLine")
        .stream()
        .filter(row -> row.startsWith(start))
        .map(row -> row.substring(start.length()).strip())
        .toList();
  }

  private static int lineOf(Path source, String text) throws IOException {
    List<String> lines = Files.readAllLines(source);
    return IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).contains(text))
            .findFirst()
            .orElseThrow()
        + 1;
  }
}
