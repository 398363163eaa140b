package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * A job in a lasting pool inherits from its caller, and not from the process that started the pool.
 */
@Sandboxed
class CallerTest {
  @Test
  void directoryVariablesUmaskAndLimits(Sandbox sandbox) {
    Outcome both =
        sandbox
            .shell(
                """
        (umask 002; ulimit -Ss 4096; STARTER=1 convene pool start p -q -H localhost:2)
        mkdir elsewhere; cd elsewhere
        umask 027; ulimit -Ss 6000 -Sn 300 -Sc 0; export MINE='a b'
        tell='echo "$PWD ${STARTER-unset} $MINE $(umask) $(ulimit -s) $(ulimit -n) $(ulimit -c)"'
        convene --pool p -n 2 bash -c "$tell"
        """)
            .run()
            .expect(0);

    String wanted = sandbox.file("elsewhere") + " unset a b 0027 6000 300 0";
    assertThat(both.lines()).containsExactly(wanted, wanted);
    Pools.stop(sandbox);
  }

  @Test
  void inputOutputAndStatus(Sandbox sandbox) {
    Pools.start(sandbox, 2);

    sandbox
        .shell("head -c 3000000 /dev/urandom >in; convene --pool p -n 1 cat <in | cmp - in")
        .run()
        .expect(0);
    Outcome failed =
        Pools.job(sandbox, "-n 2 --tag-output")
            .script("((PMIX_RANK)) || exec sleep 600; echo out; echo err >&2; exit 7")
            .run()
            .expect(7);
    assertThat(failed.lines()).containsExactly("[1] out");
    assertThat(failed.stderr()).contains("[1] err", "rank 1 on ", "code 7");
    assertThat(Pools.job(sandbox, "-n 1 ./absent").run().expect(127).stderr()).contains("absent");
    Pools.job(sandbox, "-n 1 --timeout 0.1 sleep 600").run().expect(124);
    sandbox.shell("convene --pool p -n 1 yes | head -1").run().expect(141);
    Pools.stop(sandbox);
  }

  @Test
  void signalsReachTheRanks(Sandbox sandbox) {
    Pools.start(sandbox, 2);
    Running job =
        Pools.job(sandbox, "-n 2")
            .script(
                "trap 'echo usr1' USR1; trap 'echo term; exit' TERM; echo up; while :; do sleep 0.1; done")
            .start()
            .awaitLines(2);

    job.signal("USR1").awaitLines(4).signal("TERM");

    assertThat(job.finish().expect(143).lines())
        .containsExactly("up", "up", "usr1", "usr1", "term", "term");
    Pools.stop(sandbox);
  }

  @Test
  void keysOfATerminal(Sandbox sandbox) {
    Terminal terminal =
        sandbox.terminal().enter("convene pool start p -H localhost:2").awaitLine(".*is ready.*");
    sandbox.write(
        "rank",
        "((PMIX_RANK)) || { printf 'Name? '; read -r name; echo \"hello $name\"; }; exec sleep 600");
    terminal
        .enter("convene --pool p -n 2 bash rank")
        .awaitLine("Name\\?")
        .enter("Ada")
        .awaitLine("hello Ada");
    Pools.awaitSleepers(sandbox, 2);
    List<ProcessHandle> ranks = sandbox.processes("sleep");

    terminal.press("C-z");
    Await.until("the ranks to stop", () -> ranks.stream().allMatch(ProcFs::isStopped));
    terminal.awaitPrompt().assertStatus(148).enter("fg");
    Await.until("the ranks to go on", () -> ranks.stream().allMatch(ProcFs::isAsleep));
    terminal.press("C-c").awaitPrompt().assertStatus(130);
    assertThat(sandbox.processes("sleep")).isEmpty();

    terminal.hangUp();
    Await.until("the shell to go", () -> sandbox.processes().size() == 1);
    assertThat(Pools.job(sandbox, "-n 1 echo alive").run().expect(0).lines())
        .containsExactly("alive");
    Pools.stop(sandbox);
  }

  @Test
  void aCallerThatIsKilledTakesItsJobAlongEvenIfStopped(Sandbox sandbox) {
    Pools.start(sandbox, 2);
    Running job = Pools.job(sandbox, "-n 2 sleep 600").start();
    Pools.awaitSleepers(sandbox, 2);
    Running waiting = Pools.job(sandbox, "-n 1 touch ran").start();
    Pools.awaitJobs(sandbox, 1, 1);
    sandbox
        .processes("sleep")
        .forEach(rank -> sandbox.shell("kill -STOP " + rank.pid()).run().expect(0));

    waiting.signal("KILL").finish().expect(137);
    Pools.awaitJobs(sandbox, 1, 0);
    job.signal("KILL").finish().expect(137);

    Pools.awaitJobs(sandbox, 0, 0);
    assertThat(sandbox.processes("sleep")).isEmpty();
    assertThat(sandbox.file("ran")).doesNotExist();
    Pools.stop(sandbox);
  }

  @Test
  void aDetachedJobOutlivesItsCallerAndWritesFiles(Sandbox sandbox) {
    Pools.start(sandbox, 2);

    Outcome caller =
        sandbox
            .shell(
                "umask 077; convene --pool p --detach -n 1 sh -c 'await go; echo out; echo err >&2; exit 3'")
            .run()
            .expect(0);
    assertThat(caller.lines()).containsExactly("p.1");
    Pools.awaitJobs(sandbox, 1, 0);
    sandbox.touch("go");

    Await.until(
        "the verdict", () -> Pools.lines(sandbox, "convene-p.1.err").toString().contains("code 3"));
    assertThat(Pools.lines(sandbox, "convene-p.1.out")).containsExactly("out");
    assertThat(Pools.lines(sandbox, "convene-p.1.err")).startsWith("err");
    assertThat(sandbox.shell("stat -c %a convene-p.1.*").run().lines())
        .containsExactly("600", "600");
    assertThat(Pools.job(sandbox, "--detach -n 3 true").run().expect(125).stdout()).isEmpty();
    assertThat(sandbox.convene("--detach true").run().expect(125).stderr())
        .contains("needs --pool");
    Pools.stop(sandbox);
  }
}
