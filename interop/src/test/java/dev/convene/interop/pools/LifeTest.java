package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;

/** How a pool starts and ends, and who may reach it. */
@Sandboxed
class LifeTest {
  @Test
  void namesAndMistakes(Sandbox sandbox) {
    assertThat(refusal(sandbox, "--pool p true")).contains("convene pool start p");
    assertThat(refusal(sandbox, "pool start ../p")).contains("cannot name a pool");
    assertThat(refusal(sandbox, "pool start 123")).contains("put a letter before it");
    assertThat(refusal(sandbox, "pool start p -n 2")).contains("-n is not for pool start");
    assertThat(refusal(sandbox, "pool restart")).contains("'restart'");

    Pools.start(sandbox, 2);
    assertThat(refusal(sandbox, "pool start p")).contains("running already");
    assertThat(sandbox.convene("pool start q -H localhost:5").run().expect(0).stderr())
        .contains("5 slots on 1 host");
    assertThat(sandbox.convene("pool status --json").run().expect(0).lines())
        .hasSize(2)
        .last()
        .asString()
        .isEqualTo(
            "{\"pool\":\"q\",\"slots\":5,\"running\":0,\"waiting\":0,\"hosts\":[{\"host\":\""
                + Host.NAME
                + "\",\"slots\":5,\"busy\":0,\"state\":\"up\"}]}");
    assertThat(refusal(sandbox, "pool stop")).contains("p, q");
    sandbox.convene("pool stop q").run().expect(0);
    Pools.stop(sandbox);
  }

  @Test
  void stoppingEndsRunningAndWaitingJobs(Sandbox sandbox) {
    Pools.start(sandbox, 2);
    Running running = Pools.job(sandbox, "-n 2 sleep 600").start();
    Pools.awaitSleepers(sandbox, 2);
    Running waiting = Pools.job(sandbox, "-n 1 touch ran").start();
    Pools.job(sandbox, "--detach -n 1 touch ran").run().expect(0);
    Pools.awaitJobs(sandbox, 1, 2);

    sandbox.convene("pool stop").run().expect(0);

    assertThat(sandbox.processes("sleep")).isEmpty();
    assertThat(running.finish().expect(125).notices())
        .containsExactly("convene: the pool 'p' was stopped");
    assertThat(waiting.finish().expect(125).notices())
        .containsExactly("convene: the pool 'p' was stopped");
    assertThat(sandbox.shell("cat convene-p.*.err").run().stdout()).contains("was stopped");
    assertThat(sandbox.file("ran")).doesNotExist();
    sandbox.assertNothingLeft();
  }

  @Test
  void aPoolThatIsKilledTakesItsRanksAlongAndItsStateIsCleared(Sandbox sandbox) {
    ProcessHandle pool = Pools.start(sandbox, 2);
    Running job = Pools.job(sandbox, "-n 2 sleep 600").start();
    Pools.awaitSleepers(sandbox, 2);

    pool.destroyForcibly();

    assertThat(job.finish().expect(125).stderr()).contains("lost the pool 'p'");
    sandbox.awaitNoProcess();
    assertThat(sandbox.tmp()).isNotEmptyDirectory();
    assertThat(refusal(sandbox, "pool status p")).contains("there is no pool");
    sandbox.assertNothingLeft();

    Pools.start(sandbox, 1).destroyForcibly();
    Await.until("the end of the pool", () -> sandbox.processes().isEmpty());
    Pools.start(sandbox, 1);
    Pools.job(sandbox, "true").run().expect(0);
    Pools.stop(sandbox);
  }

  @Test
  void anotherUserIsKeptOut(Sandbox sandbox) {
    Command nobody = Host.asNobody(sandbox);
    Pools.start(sandbox, 1);
    String folder = sandbox.shell("echo $TMPDIR/*pool-p").run().stdout().strip();
    // A pool sends its version to a client of its own user.
    Object[] listen = {
      Peers.debian("/usr/bin/python3"),
      "-c",
      "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(len(s.recv(1)))",
      folder + "/control"
    };

    assertThat(sandbox.command("stat", "-c", "%a", folder).run().lines()).containsExactly("700");
    assertThat(nobody.with(listen).run().expect(1).stderr()).contains("Permission denied");
    sandbox.command("chmod", "-R", "777", folder).run().expect(0);
    assertThat(nobody.with(listen).run().expect(0).lines()).containsExactly("0");
    assertThat(sandbox.command(listen).run().expect(0).lines()).containsExactly("1");
    sandbox.command("chmod", "700", folder).run().expect(0);
    Pools.stop(sandbox);
  }

  @Test
  void theExampleSweepsInItsOwnPoolAndInALastingOne(Sandbox sandbox) {
    Command embed =
        sandbox.command(
            System.getProperty("java.home") + "/bin/java",
            "-XX:-UsePerfData",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            Checkout.INSTALLED.resolve("lib/*"),
            Checkout.ROOT.resolve("examples/Embed.java"));
    assertSwept(embed.run());
    Pools.start(sandbox, 2);
    assertSwept(
        sandbox.convene("-n 1").with(Checkout.ROOT.resolve("examples/Embed.java"), "p").run());
    Pools.stop(sandbox);
  }

  private static void assertSwept(Outcome sweep) {
    assertThat(sweep.expect(0).stderr()).isEmpty();
    assertThat(sweep.lines())
        .hasSize(7)
        .contains("1 steps: 3.20000000", "10000 steps: 3.14159265")
        .anyMatch(line -> line.matches("0 steps: rank 0 on .* code 2"));
  }

  private static String refusal(Sandbox sandbox, String words) {
    return sandbox.convene(words).run().expect(125).stderr();
  }
}
