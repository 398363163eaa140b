package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The figures of {@code top} and {@code --stats}, compared with those of Linux. */
@Sandboxed
class StatisticsTest {
  private static double number(String json, String field) {
    Matcher value = Pattern.compile("\"" + field + "\":([0-9.E]+)").matcher(json);
    assertThat(value.find()).as("%s in %s", field, json).isTrue();
    return Double.parseDouble(value.group(1));
  }

  private static double mebibytes(ProcessHandle process, String field) {
    return Long.parseLong(ProcFs.field(process, "status", field).replace(" kB", "")) / 1024.0;
  }

  private static double cpuSeconds(ProcessHandle process) {
    String stat = ProcFs.read(process, "stat");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) / 100.0;
  }

  @Test
  void topAgreesWithProcForARankWithAnAwkwardName(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 1")
            .with(Programs.c("memory_hog", List.of()), 200)
            .start()
            .awaitStdout("ready");
    ProcessHandle rank = sandbox.processes("a (b) c)").getFirst();
    double before = cpuSeconds(rank);
    String top = sandbox.convene("top --json " + JobIds.job(sandbox)).run().expect(0).stdout();

    assertThat(top)
        .contains(
            "\"pid\":" + rank.pid() + ",\"state\":\"started\"",
            "\"processName\":\"a (b) c)\",\"processState\":\"R\"",
            "\"threads\":1,",
            "\"interface\":\"lo\"");
    assertThat(number(top, "cpuSeconds")).isBetween(before, cpuSeconds(rank));
    assertThat(number(top, "cpuPercent")).isStrictlyBetween(0.0, 110.0);
    assertThat(number(top, "rssMiB")).isBetween(200.0, mebibytes(rank, "VmRSS") + 0.01);
    assertThat(number(top, "pssMiB")).isBetween(200.0, 203.0);
    assertThat(number(top, "virtualMiB") - mebibytes(rank, "VmSize")).isBetween(-0.01, 0.01);
    assertThat(number(top, "peakVirtualMiB") - mebibytes(rank, "VmPeak")).isBetween(-0.01, 0.01);
    assertThat(ProcFs.field(rank, "../meminfo", "MemTotal"))
        .isEqualTo(Math.round(number(top, "memoryMiB") * 1024) + " kB");
    assertThat(sandbox.convene("top --once " + job.pid()).run().expect(0).lines().getLast())
        .startsWith("0 ")
        .endsWith("a (b) c)");
    sandbox.touch("go");
    job.finish().expect(0);
  }

  @Test
  void statsNameTheRankThatStandsOut(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 3 --stats")
            .script("((CONVENE_RANK == 2)) && exec \"$1\" 300; await go")
            .with(Programs.c("memory_hog", List.of()))
            .start()
            .awaitStdout("ready");
    sandbox.touch("go");
    List<String> notices = job.finish().expect(0).notices();
    assertThat(notices.getFirst())
        .matches(
            "convene: wall time .* s, CPU time .* s, peak memory 30\\d\\.\\d MiB in one rank and 3[01]\\d\\.\\d MiB summed over 3");
    assertThat(notices)
        .anyMatch(
            line -> line.startsWith("convene: rank 2 stands out with more peak memory: up to 30"));
  }

  @Test
  void topFitsItsTerminalAsThatIsResized(Sandbox sandbox) {
    Running job = sandbox.convene("-n 20").script("echo; exec sleep 600").start().awaitLines(20);
    Terminal terminal =
        sandbox
            .terminal()
            .enter("convene top " + JobIds.job(sandbox))
            .awaitLine("19 .* sleep")
            .awaitLine("q quits");
    terminal.resize(40, 12).awaitLine("15 more lines, which --once prints.*");
    terminal.resize(120, 40).awaitLine("19 .* sleep");
    terminal.press("C-z").awaitLine(".*Stopped .*convene top.*").enter("fg").awaitLine("q quits");
    // top must read the key even while the job is stopped.
    job.signal("STOP");
    terminal
        .press("q")
        .awaitPrompt()
        .enter("stty -a | grep -ow -- '-\\?icanon'")
        .awaitLine("icanon");
    job.signal("CONT").signal("TERM").finish().expect(143);
  }
}
