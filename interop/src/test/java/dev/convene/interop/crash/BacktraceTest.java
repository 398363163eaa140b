package dev.convene.interop.crash;

import static dev.convene.interop.crash.Crashes.NULL_POINTER;
import static dev.convene.interop.crash.Crashes.frame;
import static dev.convene.interop.crash.Crashes.program;
import static dev.convene.interop.crash.Crashes.segvStack;
import static dev.convene.interop.crash.Crashes.stack;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --backtrace} on each kind of crash and of program. */
@Sandboxed
class BacktraceTest {
  private static Command convene(Sandbox sandbox) {
    return sandbox.convene("-n 2 --backtrace");
  }

  @Test
  void segmentationFaultShowsFunctionFileAndLine(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), "segv").run().expect(139);

    assertThat(job.stderr())
        .contains(Host.rank(1) + " was killed by SIGSEGV", "convene: it " + NULL_POINTER + ":\n");
    assertThat(stack(job)).isEqualTo(segvStack());
    sandbox.assertNothingLeft();
  }

  @Test
  void crashWithoutTheFlagSuggestsIt(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2").with(program(), "segv").run().expect(139);

    assertThat(job.notices()).endsWith("convene: to see where it crashed, run it with --backtrace");
  }

  @ParameterizedTest
  @CsvSource({
    "bus, 135, SIGBUS at address 0x",
    "fpe, 136, (integer division by zero)",
    "ill, 132, SIGILL at address 0x",
    "abort, 134, SIGABRT from itself",
    "null-call, 139, SIGSEGV at address 0x0 (a jump to where there is no code)"
  })
  void eachSignalIsShown(String how, int status, String fault, Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), how).run().expect(status);

    assertThat(job.stderr()).contains(fault);
    assertThat(stack(job)).endsWith(frame("crash", how), frame("main", "main"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"overflow", "thread-overflow"})
  void stackOverflowIsNamed(String how, Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), how, "raises").run().expect(139);

    assertThat(job.stderr()).contains("(a stack overflow");
    assertThat(stack(job)).singleElement().asString().startsWith(frame("descend", "descend"));
  }

  /** glibc aborts with the lock of the thread's arena held. */
  @Test
  void damagedHeapInASecondThreadIsShown(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), "thread-heap").run().expect(134);

    assertThat(job.stderr()).containsPattern("SIGABRT from itself, in thread \\d+:");
    assertThat(stack(job))
        .contains(frame("free_twice", "free_twice"), frame("in_thread", "in_thread"));
  }

  @Test
  void damagedStackKeepsTheFaultingFrame(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program(), "smash").run().expect(139);

    assertThat(stack(job)).startsWith(frame("smash", "smash"));
  }

  @Test
  @Tag("long")
  void libraryThatWasOpenedByARelativePathIsShown(Sandbox sandbox) {
    sandbox.command("cp", program("-shared", "-fPIC", "-DLIBRARY"), "a lib.so").run().expect(0);

    Outcome job = convene(sandbox).with(program("-no-pie"), "./a lib.so").run().expect(139);

    assertThat(stack(job))
        .containsExactly(frame("store", "store"), frame("crash", "library"), frame("main", "main"));
  }

  @ParameterizedTest
  @CsvSource({"'$0 segv; exit 3', 3", "'$0 segv; kill -SEGV $$', 139"})
  void programUnderAWrapperIsShown(String script, int status, Sandbox sandbox) {
    Outcome job = convene(sandbox).with("sh", "-c", script, program()).run().expect(status);

    assertThat(job.stderr()).containsPattern("its process \\d+ got SIGSEGV at address 0x10");
    assertThat(stack(job)).isEqualTo(segvStack());
  }

  @Test
  @Tag("long")
  void strippedProgramShowsOffsets(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program("-s"), "segv").run().expect(139);

    assertThat(stack(job)).hasSize(3).allMatch(line -> line.matches("faults\\+0x\\p{XDigit}+"));
    assertThat(job.stderr()).contains("for source lines, compile with -g and do not strip");
  }

  @Test
  void staticProgramIsWarnedOfBeforeItCrashes(Sandbox sandbox) {
    Outcome job = convene(sandbox).with(program("-static"), "segv").run().expect(139);

    assertThat(job.stderr())
        .containsOnlyOnce("which is linked statically")
        .containsSubsequence("linked statically", "SIGSEGV", "--backtrace has no stack of it");
  }

  @ParameterizedTest
  @Tag("long")
  @ValueSource(strings = {"eu-addr2line", "llvm-addr2line", "addr2line"})
  void eachSymbolizerShowsInlinedCalls(String tool, Sandbox sandbox) {
    sandbox.command("ln", "-s", Peers.debian("/usr/bin/" + tool), tool).run().expect(0);

    Outcome job = withPathOfOwnDirectory(sandbox).with(program("-O1"), "segv").run().expect(139);

    assertThat(stack(job)).isEqualTo(segvStack());
  }

  @Test
  @Tag("long")
  void programWithoutAddressRangesIsShown(Sandbox sandbox) {
    sandbox.command("objcopy", "-R", ".debug_aranges", program(), "crash").run().expect(0);

    assertThat(stack(convene(sandbox).with("./crash", "segv").run().expect(139)))
        .isEqualTo(segvStack());
  }

  @Test
  void missingSymbolizerIsNamed(Sandbox sandbox) {
    Outcome job = withPathOfOwnDirectory(sandbox).with(program(), "segv").run().expect(139);

    assertThat(job.stderr()).contains(NULL_POINTER, "install elfutils or binutils");
    String offset = stack(job).getFirst().replace("faults+", "");
    assertThat(sandbox.command("addr2line", "-fe", program(), offset).run().lines())
        .startsWith("store");
  }

  @Test
  @Tag("long")
  void symbolizerThatHangsLeavesOffsets(Sandbox sandbox) {
    sandbox.writeProgram("addr2line", "#!/bin/sh\nexec /bin/sleep 60\n");

    Outcome job = withPathOfOwnDirectory(sandbox).with(program(), "segv").run().expect(139);

    assertThat(job.stderr()).contains(NULL_POINTER, "faults+0x", "stopped looking for the cause");
  }

  private static Command withPathOfOwnDirectory(Sandbox sandbox) {
    return sandbox
        .command("env", "PATH=" + sandbox.directory(), Checkout.INSTALLED.resolve("bin/convene"))
        .with("-n", 2, "--backtrace");
  }

  @Test
  void manyRanksThatCrashAtOnceGiveOneStack(Sandbox sandbox) {
    Command convene = sandbox.convene("-n 32 --oversubscribe --backtrace").env("CRASH_ALL", 1);

    assertThat(stack(convene.with(program(), "segv").run().expect(139))).isEqualTo(segvStack());
    sandbox.assertNothingLeft();
  }

  @Test
  void jobThatKeepsGoingShowsEachCrash(Sandbox sandbox) {
    Command convene = convene(sandbox).env("CRASH_ALL", 1).with("--keep-going");

    assertThat(convene.with(program(), "segv").run().expect(139).stderr())
        .contains("rank 0: it " + NULL_POINTER, "rank 1: it " + NULL_POINTER);
  }

  @Test
  void usersPreloadStaysFirst(Sandbox sandbox) {
    Outcome job =
        convene(sandbox).with("-x", "LD_PRELOAD=libm.so.6", "printenv", "LD_PRELOAD").run();

    assertThat(job.expect(0).lines())
        .hasSize(2)
        .allMatch(line -> line.matches("libm.so.6:.*/libconvene-backtrace.so"));
    assertThat(job.stderr()).isEmpty();
  }

  @Test
  void stackComesFromAnotherHostIntoJson(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-H host1,host2 --backtrace --json");

    Outcome job = convene.with(copyOfProgram(sandbox), "segv").run().expect(139);

    assertThat(job.lines().getLast())
        .contains("rank 1 on host2 was killed by SIGSEGV\\nit " + NULL_POINTER)
        .contains(segvStack());
  }

  private static Path copyOfProgram(Sandbox sandbox) {
    sandbox.command("cp", program(), "crash").run().expect(0);
    return sandbox.file("crash");
  }

  @Test
  @Tag("long")
  void stackReachesAPoolsClientAndABatchsLog(Sandbox sandbox) {
    copyOfProgram(sandbox);
    sandbox.write("jobs", "-n 2 --backtrace ./crash segv\n");
    sandbox.convene("pool start lab -H localhost:2").run().expect(0);

    Outcome job = sandbox.convene("--pool lab -n 2 --backtrace ./crash segv").run().expect(139);
    Outcome batch = sandbox.convene("batch --pool lab --log log jobs").run();

    assertThat(stack(job)).isEqualTo(segvStack());
    assertThat(stack(batch.expect(1))).containsSequence(segvStack());
    assertThat(sandbox.file("log")).content().contains(segvStack());
    sandbox.convene("pool stop lab").run().expect(0);
  }
}
