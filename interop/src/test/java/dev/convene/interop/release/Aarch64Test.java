package dev.convene.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Platforms;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A build for aarch64, under QEMU. The emulator keeps this machine's memory order, so the test
 * cannot show a missing fence.
 */
@Sandboxed
@Tag("long")
class Aarch64Test {
  @Test
  void crossBuildRunsJobs(Sandbox sandbox) {
    Command convene = Platforms.onAarch64(sandbox).with("arm/bin/convene", "-n", 2);
    Platforms.buildForAarch64(sandbox, "arm");

    GlibcVersionsTest.assertNeedsOnlyGlibc217(sandbox, sandbox.file("arm"), "aarch64");
    signalsReachTheRanks(convene, sandbox);
    jvmRanksSwapValuesAndMessages(convene);
    crashesShowTheirStacks(convene, sandbox);
    sandbox.assertNothingLeft();
  }

  private static void crashesShowTheirStacks(Command convene, Sandbox sandbox) {
    sandbox
        .command(Peers.debian("/usr/bin/aarch64-linux-gnu-gcc"), "-g", "-o", "crash")
        .with(Checkout.PROGRAMS.resolve("c/faults.c"))
        .run()
        .expect(0);
    Command crash = convene.with("--backtrace", "./crash");

    assertThat(crash.with("thread-segv", "aborts").run().expect(134).stderr())
        .containsSubsequence("SIGSEGV at address 0x10", "store (faults.c:", "in_thread (faults.c:");
    assertThat(crash.with("null-call").run().expect(139).stderr())
        .containsSubsequence("no code", "crash (faults.c:", "main (faults.c:");
  }

  /** The ranks also load the tracing library. */
  private static void signalsReachTheRanks(Command convene, Sandbox sandbox) {
    sandbox
        .command(Peers.debian("/usr/bin/aarch64-linux-gnu-gcc"), "-Wall", "-Wextra", "-Werror")
        .with(Checkout.PROGRAMS.resolve("c/signal_report.c"), "-o", "rank")
        .run()
        .expect(0);
    Running running = convene.with("./rank", "arm/lib/libconvene-trace.so").start().awaitLines(2);

    running.signal("USR1").awaitLines(4).signal("USR2").awaitLines(6).signal("TERM");
    Outcome job = running.finish().expect(143);

    for (String rank : new String[] {"0", "1"}) {
      assertThat(job.lines())
          .filteredOn(line -> line.startsWith(rank))
          .containsExactly(
              rank + " of 2 on aarch64",
              rank + " got signal 10",
              rank + " got signal 12",
              rank + " got signal 15");
    }
    assertThat(job.notices()).singleElement().asString().contains("SIGTERM");
  }

  private static void jvmRanksSwapValuesAndMessages(Command convene) {
    Outcome job = convene.with(Programs.jar(Aarch64Rank.class)).run().expect(0);

    long sum = (1L << 20) * ((1L << 20) - 1);
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "0 of 2 met aarch64 rank 1, sum " + sum, "1 of 2 met aarch64 rank 0, sum " + sum);
    assertThat(job.stderr()).isEmpty();
  }
}
