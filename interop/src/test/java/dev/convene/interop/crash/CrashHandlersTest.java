package dev.convene.interop.crash;

import static dev.convene.interop.crash.Crashes.NULL_POINTER;
import static dev.convene.interop.crash.Crashes.frame;
import static dev.convene.interop.crash.Crashes.program;
import static dev.convene.interop.crash.Crashes.quote;
import static dev.convene.interop.crash.Crashes.segvStack;
import static dev.convene.interop.crash.Crashes.stack;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Under {@code --backtrace}, a program's own handlers run, and the faulting frame is shown. */
@Sandboxed
class CrashHandlersTest {
  private static Command convene(Sandbox sandbox) {
    return sandbox.convene("-n 2 --backtrace");
  }

  @ParameterizedTest
  @CsvSource({
    "raises, 139",
    "raises-at-once, 139",
    "once, 139",
    "aborts, 134",
    "recovers, 139",
    "small-stack, 139"
  })
  void handlerRunsOnce(String handler, int status, Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), "segv", handler).run().expect(status);

    assertThat(quote(job)).containsExactly("handled");
    assertThat(job.stderr()).contains(NULL_POINTER);
    assertThat(stack(job)).isEqualTo(segvStack());
  }

  @Test
  void abortIsShownAfterAHandlerThatReturns(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), "abort", "returns").run().expect(134);

    assertThat(quote(job)).containsExactly("handled");
    assertThat(stack(job)).contains(frame("crash", "abort"));
  }

  @Test
  void ignoredSignalStaysIgnoredAcrossExec(Sandbox sandbox) {
    String script = "trap '' ABRT; exec sh -c 'kill -ABRT $$; echo alive'";

    assertThat(convene(sandbox).with("sh", "-c", script).run().expect(0).lines())
        .containsExactly("alive", "alive");
  }

  @Test
  void openMpisHandlerStillPrints(Sandbox sandbox) {
    Outcome job = crashUnder(Mpi.OPEN_MPI_5, convene(sandbox));

    assertThat(quote(job).getFirst()).endsWith("*** Process received signal ***");
  }

  @ParameterizedTest
  @Tag("long")
  @EnumSource
  void eachMpiShowsTheFaultingFrame(Mpi mpi, Sandbox sandbox) {
    crashUnder(mpi, convene(sandbox));
  }

  @Test
  @Tag("long")
  void tracedJobShowsTheFaultingFrame(Sandbox sandbox) {
    crashUnder(Mpi.OPEN_MPI_5, convene(sandbox).with("--trace", "logs"));

    assertThat(sandbox.file("logs/trace.json")).content().contains("Barrier");
  }

  @Test
  @Tag("long")
  void crashIsShownThoughItsWrapperExitsWith0(Sandbox sandbox) {
    Command wrapper = convene(sandbox).with("sh", "-c", "$0 segv | cat");

    Outcome job = wrapper.with(Mpi.MPICH_5.compile("mpi_faults")).run().expect(125);

    assertThat(stack(job)).isEqualTo(segvStack());
  }

  private static Outcome crashUnder(Mpi mpi, Command convene) {
    Outcome job = convene.with(mpi.compile("mpi_faults"), "segv").run().expect(139);

    assertThat(job.stderr()).contains("world of 2", Host.rank(1), NULL_POINTER);
    assertThat(stack(job)).isEqualTo(segvStack());
    return job;
  }

  /** UCX calls glibc's sigaction directly: before Convene's library starts, or else after it. */
  @ParameterizedTest
  @Tag("long")
  @ValueSource(booleans = {true, false})
  void ucxsHandlerStillPrints(boolean linked, Sandbox sandbox) {
    Path ucs = Peers.debian("/usr/lib/x86_64-linux-gnu/libucs.so.0");
    Command crash =
        linked
            ? convene(sandbox).with(program("-Wl,--no-as-needed", ucs.toString()), "segv")
            : convene(sandbox).with(program(), "segv", ucs);

    Outcome job = crash.run().expect(139);

    assertThat(quote(job).getFirst()).contains("Caught signal 11");
    assertThat(job.stderr()).contains("convene: it got SIGSEGV at address 0x10");
    assertThat(stack(job)).isEqualTo(segvStack());
  }

  @Test
  @Tag("long")
  void gfortransHandlerStillPrints(Sandbox sandbox) {
    sandbox.write("bad.f90", "integer, pointer :: p => null()\np = 1\nend\n");
    sandbox.command(Peers.debian("/usr/bin/gfortran"), "-g", "bad.f90").run().expect(0);

    Outcome job = sandbox.convene("-n 1 --backtrace ./a.out").run().expect(139);

    assertThat(quote(job).getFirst()).startsWith("Program received signal SIGSEGV");
    assertThat(stack(job).getFirst()).endsWith(" (bad.f90:2)");
  }

  @Test
  void pythonsFaulthandlerStillPrints(Sandbox sandbox) {
    String script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).store()";
    Outcome job =
        sandbox
            .convene("-n 1 --backtrace")
            .with(Peers.debian("/usr/bin/python3"), "-X", "faulthandler", "-c", script)
            .with(program("-shared", "-fPIC", "-DLIBRARY"))
            .run()
            .expect(139);

    assertThat(quote(job)).startsWith("Fatal Python error: Segmentation fault");
    assertThat(job.stderr()).contains(NULL_POINTER);
    assertThat(stack(job)).startsWith(frame("store", "store"));
  }

  @Test
  @Tag("long")
  void addressSanitizerStillReports(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program("-fsanitize=address"), "thread-segv").run();

    assertThat(quote(job.expect(1)).getFirst()).contains("ERROR: AddressSanitizer: SEGV");
  }

  @Test
  void jvmRecoversFromItsOwnFaultsAndShowsANativeOne(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1 --backtrace")
            .with(Programs.java(FaultingRank.class.getName()))
            .with(program("-shared", "-fPIC", "-DLIBRARY"))
            .run()
            .expect(134);

    assertThat(job.stdout()).containsSubsequence("caught 3 of 3", "A fatal error has been");
    assertThat(job.stderr()).contains(NULL_POINTER);
    assertThat(stack(job)).startsWith(frame("store", "store"));
  }
}
