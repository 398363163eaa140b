package dev.convene.interop.stalls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command ends on a signal or a time-out, though its streams or its pool have stalled. */
@Sandboxed
class StalledCallerTest {
  /** The command's stdout and stderr are a pipe that is full, and that nobody reads. */
  private static Command unread(Sandbox sandbox, String words) {
    String script = "mkfifo pipe; exec 7<>pipe; head -c 65536 /dev/zero >&7; exec \"$@\" >&7 2>&7";
    return sandbox.convene(words).under("sh", "-c", script, "sh");
  }

  private static boolean hasEnded(Sandbox sandbox) {
    return sandbox.command("grep", "-qs", "job-ended", "events").run().status() == 0;
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "nosuch, 127", "--json true, 124"})
  void aTimeoutEndsTheWaitForTheLastWrite(String job, int status, Sandbox sandbox) {
    unread(sandbox, "--timeout 4s -n 1 " + job).run().expect(status);

    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aSignalEndsABatchWhoseLastWritesStall(String job, Sandbox sandbox) {
    sandbox.write("jobs", job + "\n");
    Running batch = unread(sandbox, "batch -n 1 --event-log events jobs").start();
    batch.await("the job's end", () -> hasEnded(sandbox));

    batch.signal("TERM").finish().expect(143);

    sandbox.assertNothingLeft();
  }

  @Test
  void aSignalEndsAnAttachWhoseLastWriteStalls(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    sandbox.convene("--pool p --detach -n 1").script("read line; exit 3").run().expect(0);
    Running attach = unread(sandbox, "attach p.1 --stdin 0").start().type("go\n");
    attach.await(
        "the job's end", () -> sandbox.convene("pool log p").run().stdout().contains("has ended"));

    attach.signal("TERM").finish().expect(143);

    sandbox.convene("pool stop p").run().expect(0);
  }

  @ParameterizedTest
  @CsvSource({"80s, TERM, 143", "8s, '', 124"})
  void aStoppedPoolIsNamedAndGivenUp(String timeout, String signal, int status, Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    ProcessHandle pool = Where.HERE.node(sandbox);
    Running job =
        sandbox
            .convene("--pool p --stall-after 1s -n 1 --timeout " + timeout)
            .script("echo up; exec sleep 85")
            .start()
            .awaitStdout("up");

    sandbox.signal("STOP", pool);
    job.awaitStderr("pool 'p' has not answered for 1 s");
    Outcome end = (signal.isEmpty() ? job : job.signal(signal)).finish().expect(status);

    assertThat(end.stderr()).contains("stopped waiting for the pool 'p'");
    sandbox.signal("CONT", pool);
    Await.until("the rank's end", () -> sandbox.processes("sleep").isEmpty());
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  @Tag("long")
  void aCommandOnAStoppedPoolNamesItAndGoesOnWithIt(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    ProcessHandle pool = Where.HERE.node(sandbox);

    sandbox.signal("STOP", pool);
    List<Running> others =
        Stream.of("pool status p", "pool drain p a", "pool wait p.1", "--pool p --detach true")
            .map(words -> sandbox.convene(words).start())
            .toList();
    Running stop = sandbox.convene("pool stop p").start();
    others.forEach(command -> command.awaitStderr("pool 'p' has not answered for 3 s"));
    stop.awaitStderr("pool 'p' has not answered for 3 s");
    sandbox.signal("CONT", pool);

    stop.finish().expect(0);
    others.forEach(Running::finish);
    sandbox.assertNothingLeft();
  }

  @Test
  void anIdlePoolIsNotTakenForAStoppedOne(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);

    Outcome job = sandbox.convene("--pool p --stall-after 2s -n 1 sleep 5").run().expect(0);

    assertThat(job.stderr()).isEmpty();
    sandbox.convene("pool stop p").run().expect(0);
  }
}
