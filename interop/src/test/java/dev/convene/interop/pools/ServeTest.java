package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JSON Lines protocol of {@code convene pool serve}. */
@Sandboxed
class ServeTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String SLEEP =
      "{\"type\":\"submit\",\"id\":%d,\"words\":[\"-n\",\"1\",\"sleep\",\"1000\"]}\n";

  @ParameterizedTest
  @ValueSource(strings = {"-H localhost:2", "--pool p"})
  void theStoredConversationHolds(String pool, Sandbox sandbox) throws IOException {
    if (pool.equals("--pool p")) {
      Pools.start(sandbox, 2);
    }
    Running server = sandbox.convene("pool serve " + pool).start();
    int heard = 0;
    for (String line :
        Files.readAllLines(Checkout.PROGRAMS.resolve("resources/pool-protocol-1.txt"))) {
      if (line.startsWith("> ")) {
        server.type(line.substring(2) + "\n");
      } else if (line.startsWith("< ")) {
        String message = server.awaitLines(++heard).stdout().lines().toList().get(heard - 1);
        assertThat(matches(JSON.readTree(line.substring(2)), JSON.readTree(message)))
            .as("%s is like %s", message, line)
            .isTrue();
      }
    }
    Outcome end = server.finish().expect(0);
    assertThat(end.lines()).hasSize(heard);
    assertThat(end.stderr()).isEmpty();
  }

  private static boolean matches(JsonNode wanted, JsonNode actual) {
    if (wanted.isTextual()) {
      String pattern = "(?s)" + Pattern.quote(wanted.asText()).replace("*", "\\E.*\\Q");
      return actual.isTextual() && actual.asText().matches(pattern);
    } else if (wanted.isArray()) {
      // The stored arrays have one item each.
      return actual.size() == 1 && matches(wanted.path(0), actual.path(0));
    }
    return wanted.isObject()
        ? wanted.propertyStream().allMatch(f -> matches(f.getValue(), actual.path(f.getKey())))
        : wanted.equals(actual);
  }

  @Test
  void theClientOfTheManualWorks(Sandbox sandbox) {
    sandbox.write("client.py", PythonTest.codeIn("docs/pool-protocol.md"));
    Outcome client =
        sandbox.command(Peers.conda("python-tools/bin/python"), "client.py").run().expect(0);

    assertThat(client.lines())
        .containsExactlyInAnyOrder(
            "job 0, rank 0: case a",
            "job 1, rank 0: case b",
            "job 2, rank 0: case c",
            "job 0 ended with 0",
            "job 1 ended with 0",
            "job 2 ended with 0");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"'', 0", "TERM, 143"})
  void theEndOfStdinOrASignalEndsEveryJobWithAResult(String signal, int status, Sandbox sandbox) {
    Running server = sandbox.convene("pool serve -H localhost:1").start();
    server.type(SLEEP.formatted(1) + SLEEP.formatted(2) + "{\"type\":\"status\"}\n");
    server.awaitStdout("\"waiting\":1");
    Pools.awaitSleepers(sandbox, 1);
    if (!signal.isEmpty()) {
      server.signal(signal).awaitLines(5);
    }

    Outcome end = server.finish().expect(status);
    assertThat(end.lines()).filteredOn(line -> line.contains("\"status\":143")).hasSize(2);
    assertThat(end.stdout()).containsOnlyOnce("started");
    sandbox.assertNothingLeft();
  }

  /** The rank has 50 MB to write, and its exit would leave a file. */
  @Test
  void aClientThatDoesNotReadSlowsTheRanksAndOneThatClosesEndsThem(Sandbox sandbox) {
    sandbox.write("flood", "yes | head -c 50000000; touch written");
    Running client =
        sandbox
            .shell("convene pool serve | { head -c 100000 >start; await go; }")
            .start()
            .type("{\"type\":\"submit\",\"id\":1,\"words\":[\"-n\",\"1\",\"sh\",\"flood\"]}\n");
    Await.until("output", () -> sandbox.file("start").toFile().length() == 100_000);
    assertThat(sandbox.processes("yes")).hasSize(1);

    sandbox.touch("go");
    Await.until("the end of Convene", () -> sandbox.processes("convene").isEmpty());
    assertThat(client.finish().expect(141).stderr()).isEmpty();
    assertThat(sandbox.file("written")).doesNotExist();
    sandbox.assertNothingLeft();
  }

  /** The file's offset shows how far Convene has read when its answers have filled the pipe. */
  @Test
  void requestsWaitWhileTheirAnswersAreNotRead(Sandbox sandbox) {
    sandbox.write("requests", ("[]" + " ".repeat(997) + "\n").repeat(10_000));
    String script =
        """
        exec 3<requests
        convene pool serve <&3 | { for _ in {1..2000}; do read -r; done; head -n 1 /proc/self/fdinfo/3; wc -l; }
        """;

    List<String> lines = sandbox.shell(script).run().expect(0).lines();
    assertThat(Long.parseLong(lines.getFirst().replaceAll("\\D", ""))).isLessThan(5_000_000);
    assertThat(lines.getLast()).isEqualTo("8001");
  }

  @Test
  void aPoolThatStopsFailsJobsAndQuestions(Sandbox sandbox) {
    Pools.start(sandbox, 1);
    Running server = sandbox.convene("pool serve --pool p").start().type(SLEEP.formatted(1));
    server.awaitStdout("\"jobId\":\"p.1\"");
    sandbox.convene("pool stop p").run().expect(0);
    server.awaitLines(3).type(SLEEP.formatted(2)).awaitLines(4).type("{\"type\":\"status\"}\n");

    List<String> lines = server.awaitLines(5).finish().expect(0).lines();
    assertThat(lines.get(2)).startsWith("{\"type\":\"result\",\"id\":1,").contains("message");
    assertThat(lines.get(3)).startsWith("{\"type\":\"result\",\"id\":2,").contains("message");
    assertThat(lines.get(4)).startsWith("{\"type\":\"error\",\"line\":3,");
    sandbox.assertNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({
    "lab, give --pool NAME",
    "-n x, -n needs",
    "--output-filename out, can name output files",
    "--pool p --fan-out 2, --fan-out is not for",
  })
  void aMistakeInItsOptionsGetsNoGreeting(String words, String reason, Sandbox sandbox) {
    Outcome outcome = sandbox.convene("pool serve " + words).run().expect(125);
    assertThat(outcome.stdout()).isEmpty();
    assertThat(outcome.stderr()).contains(reason);
  }

  @Test
  @Tag("long")
  void oneJobTooManyIsRefusedAndTheOthersStay(Sandbox sandbox) {
    Running server = sandbox.convene("pool serve -H localhost:1").start();
    for (int id = 0; id <= 60_000; id++) {
      server.type(SLEEP.formatted(id));
    }
    server.awaitStdout("\"id\":60000,\"status\":125,\"message\":\"the limit of 60000 jobs");

    assertThat(server.finish().expect(0).lines())
        .filteredOn(line -> line.contains("\"status\":143"))
        .hasSize(60_000);
  }
}
