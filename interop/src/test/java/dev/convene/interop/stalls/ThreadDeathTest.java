package dev.convene.interop.stalls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Kills each kind of thread in turn. The second host is a Node on this machine, started by a
 * stand-in for ssh, because the debugger must reach its JVM on loopback.
 */
@Sandboxed
class ThreadDeathTest {
  /** It keeps the threads busy, so that each soon enters a method. */
  private static final String RANK = "echo up $CONVENE_RANK; while sleep 0.05; do echo; done";

  private static final Path CONVENE = Checkout.INSTALLED.resolve("bin/convene");

  private static Command onTwoHosts(Sandbox sandbox, Command head, Path node) {
    Path login =
        sandbox.writeProgram("login", "#!/bin/sh\nshift; exec setsid --wait sh -c \"$*\"\n");
    return head.with(
        "-H",
        "localhost:1,other:1",
        "--iface",
        "lo",
        "--ssh-agent",
        login,
        "--remote-convene",
        node);
  }

  private static void assertFailed(Running running, String thread, Sandbox sandbox) {
    assertThat(running.finish().expect(125).stderr())
        .contains("in the thread convene-" + thread + ": ", ThreadKiller.MESSAGE);
    Where.HERE.awaitNothingLeft(sandbox);
  }

  private static Running awaitRanks(Running job) {
    return job.awaitStdout("up 0").awaitStdout("up 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pool",
        "worker",
        "link-in",
        "link-out",
        "output-writer",
        "stall-watch",
        "control",
        "heap-trimmer"
      })
  void ofTheHeadWhileRanksRun(String thread, Sandbox sandbox) throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      Running job =
          awaitRanks(
              onTwoHosts(sandbox, sandbox.command(killer.command), CONVENE).script(RANK).start());
      killer.arm();
      assertFailed(job, thread, sandbox);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"warm-up", "link-connect", "stdin", "wait"})
  void ofTheHeadAtItsStart(String thread, Sandbox sandbox) throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      killer.arm();
      // Only an old kernel needs a thread that waits for a child.
      Command head =
          sandbox.command(Programs.c("old_kernel", List.of()), killer.command, "--stdin", "1");
      assertFailed(onTwoHosts(sandbox, head, CONVENE).script(RANK).start(), thread, sandbox);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"link-in", "link-out", "heap-trimmer", "probe"})
  @Tag("long")
  void ofANodeWhileRanksRun(String thread, Sandbox sandbox) throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      Running job =
          awaitRanks(
              onTwoHosts(sandbox, sandbox.command(CONVENE), killer.command).script(RANK).start());
      killer.arm();
      if (thread.equals("probe")) {
        Command ps = sandbox.convene("ps " + job.pid());
        job.await(
            "a failure",
            () -> job.stderr().contains("probe") || ps.run().stderr().contains("probe"));
      }
      assertFailed(job, thread, sandbox);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"warm-up", "stdin", "worker", "hwloc", "link-accept", "link-handshake"})
  @Tag("long")
  void ofANodeAtItsStart(String thread, Sandbox sandbox) throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      killer.arm();
      Command job = onTwoHosts(sandbox, sandbox.command(CONVENE), killer.command);
      assertFailed(
          job.with(Libpmix.V5.compile("pmix_client"), "stalled-get").start(), thread, sandbox);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "output-writer"})
  void ofABatch(String thread, Sandbox sandbox) throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      Running batch = sandbox.command(killer.command, "batch", "-H", "localhost:2", "-").start();
      awaitRanks(batch.type("-n 2 bash -c '" + RANK + "'\n"));
      killer.arm();
      batch.await("a failure", () -> batch.type("\n").stderr().contains(ThreadKiller.MESSAGE));
      assertFailed(batch, thread, sandbox);
    }
  }

  /** The calls span the first write of a rank's output, of a job's failure, and of a response. */
  static Stream<Arguments> writesAndCalls() {
    String submit =
        "{\"type\":\"submit\",\"id\":1,\"words\":[],\"command\":[\"sh\",\"-c\",\"%s\"]}\n"
            .formatted(RANK);
    return IntStream.rangeClosed(1, 70)
        .boxed()
        .flatMap(
            call ->
                Stream.of(
                    arguments("batch -", "sh -c '" + RANK + "'\n", call),
                    arguments("batch -", "false\n".repeat(20), call),
                    arguments("pool serve", submit, call)));
  }

  /** The first write also links lambdas, and a link that has failed fails again at each use. */
  @ParameterizedTest(name = "{index}: {0}, call {2}")
  @MethodSource("writesAndCalls")
  @Tag("long")
  void ofTheWriterInEachCall(String words, String input, int call, Sandbox sandbox)
      throws Exception {
    try (ThreadKiller killer = new ThreadKiller(sandbox, "output-writer")) {
      killer.arm(call);
      Command command = sandbox.command(killer.command).with((Object[]) words.split(" "));
      Running running = command.with("-H", "localhost:1").start().type(input);
      // The message names the thread that finds a crash in a future, which may be another.
      running.awaitStderr("ran out of memory (" + ThreadKiller.MESSAGE).finish().expect(125);
      Where.HERE.awaitNothingLeft(sandbox);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"output-writer", "heap-trimmer"})
  void ofAPoolsClient(String thread, Sandbox sandbox) throws Exception {
    sandbox.convene("pool start p -H localhost:2").run().expect(0);
    try (ThreadKiller killer = new ThreadKiller(sandbox, thread)) {
      Running job = awaitRanks(sandbox.command(killer.command, "--pool", "p").script(RANK).start());
      killer.arm();
      job.finish();
      Await.until("the ranks' end", () -> sandbox.processes("bash").isEmpty());
      sandbox.convene("pool stop p").run().expect(0);
      assertFailed(job, thread, sandbox);
    }
  }
}
