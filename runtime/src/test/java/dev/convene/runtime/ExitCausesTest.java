package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The explanation and the quoted stderr of a result, for a rank two links away from the Head. */
class ExitCausesTest {
  private static final int LAST = 3;
  private static final String GUESS =
      "if nobody sent that, look for the out-of-memory killer in dmesg";

  private final Simulation simulation = new Simulation().hosts(LAST + 1, 2).mapBy("node");

  private JobResult lastRank(SimProcess.Program program) {
    return simulation.run(
        LAST + 1, process -> process.rank() == LAST ? program.run(process) : process.hang());
  }

  /** The Node's own cgroup is {@code step}, which has no memory controller. */
  private void cgroupOfVersion2(String own, String mountedRoot) {
    simulation
        .file("/proc/self/cgroup", "1:name=systemd:/other\n0::" + own + "\n")
        .file("/proc/self/mountinfo", "3 2 0:1 " + mountedRoot + " /cg rw - cgroup2 cgroup2 rw\n")
        .file("/cg/user/memory.max", "1073741824\n")
        .file("/cg/user/job/memory.max", "max\n");
    countKills(4);
  }

  private void countKills(int kills) {
    simulation.file(
        "/cg/user/job/memory.events", "oom 9\noom_kill " + kills + "\noom_group_kill 0\n");
  }

  @ParameterizedTest
  @CsvSource({"/user/job/step, /", "/pod/user/job/step, /pod"})
  void killThatTheCgroupCountsIsAFact(String own, String mountedRoot) {
    cgroupOfVersion2(own, mountedRoot);

    JobResult result =
        lastRank(
            process -> {
              countKills(5);
              return process.crash(Signal.KILL);
            });

    assertThat(result.message().orElseThrow())
        .startsWith("rank 3 on d was killed by SIGKILL\nit ran out of memory")
        .endsWith("ended 1 process of its cgroup, whose limit is 1 GiB");
  }

  @Test
  void killsBeforeTheJobConfirmNothing() {
    cgroupOfVersion2("/user/job/step", "/");

    assertThat(lastRank(process -> process.crash(Signal.KILL)).explanation())
        .containsExactly(GUESS);
  }

  @Test
  void killWithoutACgroupIsAGuess() {
    assertThat(lastRank(process -> process.crash(Signal.KILL)).explanation())
        .containsExactly(GUESS);
  }

  @Test
  void wrappersCodeOfACrashSuggestsTheFlag() {
    assertThat(lastRank(_ -> 139).explanation())
        .containsExactly(
            "a shell gives that code for SIGSEGV; to see where it crashed, run it with --backtrace");
  }

  @Test
  void plainFailureHasNoExplanation() {
    assertThat(lastRank(_ -> 11).message()).contains("rank 3 on d exited with code 11");
  }

  private List<String> explanationOfRecord(UnaryOperator<String> change) {
    simulation.spec(spec -> spec.feature(Feature.BACKTRACE, true));
    String record =
        """
        convene-crash 1
        process PID 1 PID b 5
        fault b 1 0 8 1010 7000000
        frame 9010 0 9000
        frame 1010 1 1000
        frame 1021 0 1000
        maps
        1000-2000 r-xp 00000000 08:01 7   /bin/my app
        """;
    return lastRank(
            process -> {
              String pid = Integer.toHexString(process.pid());
              simulation.file(
                  "d:" + process.environment().get("CONVENE_BACKTRACE") + pid,
                  change.apply(record).replace("PID", pid));
              return process.crash(Signal.SEGV);
            })
        .explanation();
  }

  @Test
  void programOnAHangingFileSystemLeavesOffsets() {
    simulation.stallFile(LAST, "/bin/my app", Duration.ofMinutes(1));

    assertThat(explanationOfRecord(text -> text))
        .containsExactly(
            "it got SIGSEGV at address 0x8 (nothing is mapped there):",
            "  my app+0x10",
            "  my app+0x20",
            "stopped looking for the cause and its source lines after 20 s");
  }

  @ParameterizedTest
  @CsvSource({"crash 1, crash 2", "maps, ma", "fault b, fault 63", "1010 1 1000, 1010", "1000-, x"})
  void damagedRecordIsNoStack(String good, String bad) {
    assertThat(explanationOfRecord(text -> text.replace(good, bad)))
        .singleElement()
        .asString()
        .startsWith("--backtrace has no stack of it");
  }

  private List<String> quoteOf(String... pieces) {
    return lastRank(
            process -> {
              for (String piece : pieces) {
                process.print(StreamName.STDERR, piece);
              }
              return 1;
            })
        .lastWords();
  }

  @Test
  void tracebackIsFoundAfterMoreStderrThanIsKept() {
    String noise = "noise\n".repeat(7000);

    assertThat(
            quoteOf(
                noise, noise, "Exception in thread \"main\" E\n", "\tat f\n".repeat(99), "bye\n"))
        .startsWith("Exception in thread \"main\" E")
        .contains("... 61 lines are left out")
        .endsWith("bye")
        .hasSize(41);
  }

  @Test
  void tracebackLongBeforeTheEndIsNotQuoted() {
    assertThat(quoteOf("Traceback (most recent call last):\n  File\nE\n", "step\n".repeat(30)))
        .containsExactly("step", "step", "step", "step", "step");
  }

  @Test
  void handlersTracebackIsQuotedWithItsCause() {
    assertThat(
            quoteOf(
                "step\nterminate called after throwing an instance of 'E'\n  what():  no mesh\n",
                "[d:7] *** Process received signal ***\n",
                "[d:7] frame\n".repeat(30)))
        .startsWith("terminate called after throwing an instance of 'E'")
        .hasSize(33);
  }
}
