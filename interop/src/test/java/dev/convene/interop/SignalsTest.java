package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Signals to Convene reach the ranks, and SIGKILL follows after the grace period. */
@Sandboxed
class SignalsTest {
  @ParameterizedTest
  @CsvSource({"HUP, 129", "INT, 130", "TERM, 143"})
  void endingSignalIsPassedOn(String signal, int status, Sandbox sandbox) {
    Running running = trapping(sandbox.convene("-n 2"), signal, "echo got it; exit 0");

    Outcome job = running.signal(signal).finish().expect(status);

    assertThat(job.lines()).containsExactly("ready", "ready", "got it", "got it");
    assertThat(job.notices()).singleElement().asString().contains("SIG" + signal);
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @ValueSource(strings = {"USR1", "USR2"})
  void userSignalIsPassedOnAndEndsNothing(String signal, Sandbox sandbox) {
    Running running = trapping(sandbox.convene("-n 2"), signal, "echo got it");

    running.signal(signal).awaitLines(4).signal(signal).awaitLines(6);
    sandbox.touch("go");
    Outcome job = running.finish().expect(0);

    assertThat(job.lines()).filteredOn("got it"::equals).hasSize(4);
    assertThat(job.notices()).isEmpty();
  }

  @Test
  void everySignalThatMpirunForwardsIsPassedOn(Sandbox sandbox) {
    List<String> signals =
        List.of(
            "ALRM", "ABRT", "TRAP", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "PWR", "SYS", "CONT");
    // The shell waits in a builtin, since the signals would kill a child.
    sandbox.write(
        "rank",
        """
        for name; do trap "echo $name" $name; done
        echo ready
        until [ -e go ]; do read -t 0.05 <>fifo; done; true
        """);
    sandbox.command("mkfifo", "fifo").run().expect(0);
    List<Command> launchers = List.of(sandbox.convene("-n 2"), Mpi.OPEN_MPI_5.launcher(sandbox, 2));

    for (Command launcher : launchers) {
      Running running = launcher.with("bash", "rank").with(signals.toArray()).start().awaitLines(2);
      for (int sent = 0; sent < signals.size(); sent++) {
        running.signal(signals.get(sent)).awaitLines(4 + 2 * sent);
      }
      sandbox.touch("go");

      assertThat(running.finish().expect(0).lines().stream().skip(2))
          .isEqualTo(signals.stream().flatMap(name -> Stream.of(name, name)).toList());
      sandbox.command("rm", "go").run().expect(0);
    }
  }

  @Test
  void quitIsPassedOnInHydrasDialect(Sandbox sandbox) {
    Running running =
        trapping(sandbox.convene("-n 2 --dialect hydra"), "QUIT", "echo got it; exit 0");

    assertThat(running.signal("QUIT").finish().expect(0).lines())
        .containsExactly("ready", "ready", "got it", "got it");
  }

  @ParameterizedTest
  @CsvSource({"USR2, 140", "ALRM, 142"})
  void signalThatIsNotChosenActsOnConvene(String signal, int status, Sandbox sandbox) {
    Running running =
        trapping(sandbox.convene("-n 2 --forward-signals SIGUSR1"), "USR1", "echo got it");

    running.signal("USR1").awaitLines(4).signal(signal).finish().expect(status);

    sandbox.awaitNoProcess();
  }

  @Test
  void convenesOwnLimitOnFileSizeIsNotPassedOn(Sandbox sandbox) {
    sandbox.write("rank", "trap 'touch got' XFSZ; while seq 10000; do :; done");

    Outcome job = sandbox.shell("ulimit -f 1024; convene -n 1 bash rank >out").run();

    assertThat(job.expect(125).stderr()).contains("file too large");
    assertThat(sandbox.file("got")).doesNotExist();
  }

  @Test
  void longerGraceLetsRanksSaveTheirState(Sandbox sandbox) {
    // Longer than the default grace period.
    Running running =
        trapping(
            sandbox.convene("-n 2 --grace 60"), "TERM", "sleep 5.5; touch saved$PMIX_RANK; exit");

    running.signal("TERM").finish().expect(143);

    assertThat(List.of("saved0", "saved1"))
        .allSatisfy(name -> assertThat(sandbox.file(name)).exists());
  }

  @Test
  void graceCoversTheProgramUnderAWrapperThatDiesAtOnce(Sandbox sandbox) {
    sandbox.write(
        "solver", "trap 'await go; touch saved; exit' TERM; echo ready; sleep 600 & wait");
    Running running =
        sandbox.convene("-n 1 --grace 60 sh -c").with("bash solver; exit").start().awaitLines(1);

    running.signal("TERM").await("end of the wrapper", () -> sandbox.processes("sh").isEmpty());
    sandbox.touch("go");
    running.finish().expect(143);

    assertThat(sandbox.file("saved")).exists();
  }

  @Test
  void ranksThatIgnoreTheSignalAreKilledAfterTheGrace(Sandbox sandbox) {
    Running running = trapping(sandbox.convene("-n 2 --grace 200ms"), "TERM", "");

    Outcome job = running.signal("TERM").finish().expect(143);

    assertThat(job.stderr()).contains("killing ranks 0-1", "--grace");
    sandbox.assertNothingLeft();
  }

  @Test
  void secondInterruptDoesNotWaitOutTheGrace(Sandbox sandbox) {
    Running running = trapping(sandbox.convene("-n 2 --grace 1h"), "INT", "echo not yet");

    running.signal("INT").awaitLines(4).signal("INT").finish().expect(130);

    sandbox.assertNothingLeft();
  }

  @Test
  void hangupIsIgnoredUnderNohup(Sandbox sandbox) {
    Running running = trapping(sandbox.command("nohup", "convene", "-n", 2), "USR1", "echo alive");

    running.signal("HUP").signal("USR1").awaitLines(4);
    sandbox.touch("go");

    assertThat(running.finish().expect(0).notices()).isEmpty();
  }

  @Test
  void ranksStartWithNoSignalBlockedOrIgnored(Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 1 grep -E ^Sig(Blk|Ign) /proc/self/status").run().expect(0);

    assertThat(job.lines()).hasSize(2).allMatch(line -> line.matches("\\w+:\\s0+"));
  }

  @Test
  void callerThatIgnoresSigchldStillGetsTheStatus(Sandbox sandbox) {
    Command job =
        sandbox.command("env", "--ignore-signal=CHLD", "convene", "-n", 1).script("exit 6");

    assertThat(job.run().expect(6).stderr()).contains(Host.rank(0));
  }

  /** Starts two ranks that take this action on the signal, and end once there is a file "go". */
  private static Running trapping(Command convene, String signal, String action) {
    return convene
        .script("trap \"$1\" $2; echo ready; until [ -e go ]; do sleep 0.02; done")
        .with(action, signal)
        .start()
        .awaitLines(2);
  }
}
