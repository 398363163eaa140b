package dev.convene.interop.stalls;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pool records, and how it survives a cleaner of temporary files. */
@Sandboxed
class EventLogTest {
  private static List<JsonNode> events(String lines) {
    return lines.lines().map(line -> unchecked(() -> new ObjectMapper().readTree(line))).toList();
  }

  private static List<String> kinds(String lines) {
    return events(lines).stream().map(event -> event.get("event").asText()).toList();
  }

  private static String log(Where where, Sandbox sandbox) {
    return where.convene(sandbox, "pool log p").run().expect(0).stdout();
  }

  @ParameterizedTest
  @EnumSource
  void aPoolsLogIsShownAfterItsEnd(Where where, Sandbox sandbox) {
    where.convene(sandbox, "pool start p " + where.hosts(2)).run().expect(0);
    where.convene(sandbox, "--pool p -n 1").script("exit 3 # \"quoted\"\n\033[2J").run().expect(3);
    where.convene(sandbox, "pool stop p").run().expect(0);

    Outcome json = where.convene(sandbox, "pool log p --json").run().expect(0);

    assertThat(kinds(json.stdout()))
        .containsExactly(
            "pool-started",
            "host-ready",
            "job-submitted",
            "job-started",
            "job-failed",
            "job-stopping",
            "job-ended",
            "pool-ended");
    assertThat(events(json.stdout()).get(6).get("status").asInt()).isEqualTo(3);
    assertThat(json.stderr()).isEmpty();
    assertThat(log(where, sandbox))
        .containsPattern(
            "(?m)^\\d{4}-.*Z  job 1: rank 0 on " + where.host() + " exited with code 3$")
        .doesNotContain("\033");
  }

  @Test
  void anIdlePoolRecordsThatItLostItsHosts(Sandbox sandbox) {
    Where.REMOTE.convene(sandbox, "pool start p -H host2:1,host3:1").run().expect(0);

    Where.REMOTE.node(sandbox).destroyForcibly();
    Await.until(
        "the loss",
        () ->
            log(Where.REMOTE, sandbox).contains("host host2 is out of the pool: lost host host2"));
    Cluster.shared().processes("host3", sandbox, "convene").getFirst().destroy();
    Await.until("the pool's end", () -> sandbox.processes().isEmpty());

    assertThat(log(Where.REMOTE, sandbox).lines().toList().getLast())
        .endsWith("the pool has ended: lost host host3: Convene's process there got SIGTERM");
  }

  @ParameterizedTest
  @CsvSource({"TERM, Convene has got SIGTERM, ''", "KILL, is ready, as after SIGKILL"})
  void aPoolThatIsKilled(String signal, String logged, String said, Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    Await.until("the log", () -> log(Where.HERE, sandbox).contains("is ready"));

    sandbox.signal(signal, Where.HERE.node(sandbox));
    Await.until("the pool's end", () -> sandbox.processes().isEmpty());

    Outcome log = sandbox.convene("pool log p").run().expect(0);
    assertThat(log.stdout()).contains(logged);
    assertThat(log.stderr()).contains(said).hasLineCount(said.isEmpty() ? 0 : 1);
  }

  @ParameterizedTest
  @CsvSource({"HERE, *", "HERE, */control", "REMOTE, *"})
  void aPoolMakesItsFolderAgain(Where where, String deleted, Sandbox sandbox) {
    where.convene(sandbox, "pool start p " + where.hosts(1)).run().expect(0);

    where.command(sandbox).script("rm -r \"${TMPDIR:?}\"/" + deleted).run().expect(0);
    Await.until(
        "the new folder", () -> log(where, sandbox).contains("again, since it was deleted"));

    assertThat(where.convene(sandbox, "--pool p hostname").run().expect(0).lines())
        .containsExactly(where.host());
    where.convene(sandbox, "pool stop p").run().expect(0);
    where.awaitNothingLeft(sandbox);
  }

  @Test
  void aJobAndABatchAddToTheLogThatTheyAskFor(Sandbox sandbox) {
    sandbox.write("jobs", "-n 1 true\n");

    sandbox.convene("--event-log events -n 2 true").run().expect(0);
    sandbox.convene("batch --event-log events jobs").run().expect(0);

    List<String> kinds = kinds(unchecked(() -> Files.readString(sandbox.file("events"))));
    assertThat(kinds).hasSize(12).startsWith("pool-started").endsWith("job-ended", "pool-ended");
    assertThat(kinds.subList(0, 6)).containsExactlyInAnyOrderElementsOf(kinds.subList(6, 12));
  }

  @ParameterizedTest
  @CsvSource({
    "--event-log . touch ran, is a directory",
    "--pool p --event-log events touch ran, convene pool log NAME",
    "pool log p, no pool 'p' has left a log",
    "pool log ../p, cannot name a pool"
  })
  void mistakes(String words, String message, Sandbox sandbox) {
    assertThat(sandbox.convene(words).run().expect(125).stderr()).contains(message);
    assertThat(sandbox.directory()).isEmptyDirectory();
  }

  @Test
  void aLogOfALaterVersionIsRefusedAndAPoolCanDoWithoutALog(Sandbox sandbox) {
    sandbox.write("state/convene/" + Host.NAME + "/p.jsonl", "{\"version\":2}\n");
    Outcome later =
        sandbox.convene("pool log p").env("XDG_STATE_HOME", sandbox.file("state")).run();
    Outcome start = sandbox.convene("pool start p").env("XDG_STATE_HOME", "/proc/none").run();

    assertThat(later.expect(125).stderr()).contains("a later Convene wrote", "version 2");
    assertThat(start.expect(0).stderr()).contains("the pool keeps no event log", "is ready");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void aPoolOfAnotherTmpdirIsNotTakenForDeadAndAKilledOneIsNamedAfterARestart(Sandbox sandbox) {
    sandbox.convene("pool start p").run().expect(0);
    Where.HERE.node(sandbox).destroyForcibly();
    Await.until("the pool's end", () -> sandbox.processes().isEmpty());
    sandbox.convene("pool start p").run().expect(0);

    Outcome log = sandbox.convene("pool log p").env("TMPDIR", sandbox.home()).run().expect(0);

    assertThat(log.stdout()).containsOnlyOnce("the pool before did not record its end");
    assertThat(log.stderr()).isEmpty();
    sandbox.convene("pool stop p").run().expect(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--event-log events -n 1 sh job", "batch --event-log events jobs"})
  void aLogThatCanNoLongerBeWrittenIsNamed(String words, Sandbox sandbox) {
    sandbox.write("job", "until [ -e gone ]; do sleep 0.05; done\n");
    sandbox.write("jobs", "-n 1 sh job\n");
    sandbox.command("mkfifo", "events").run().expect(0);
    Running reader = sandbox.shell("head -n 1 events; touch gone").start();

    Outcome job = sandbox.convene(words).run().expect(0);

    assertThat(job.stderr()).containsOnlyOnce("the event log lacks events: ");
    assertThat(kinds(reader.finish().expect(0).stdout())).containsExactly("pool-started");
  }

  @Test
  void aBatchRecordsItsSignal(Sandbox sandbox) {
    sandbox.write("jobs", "-n 1 sh -c 'echo up; exec sleep 80'\n");
    Running batch = sandbox.convene("batch --event-log events jobs").start().awaitStdout("up");

    batch.signal("TERM").finish().expect(143);

    assertThat(kinds(unchecked(() -> Files.readString(sandbox.file("events")))))
        .containsSubsequence("pool-signalled", "job-stopping", "pool-ended");
  }
}
