package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** The pool named {@code p} that most of these tests share the shape of. */
final class Pools {
  private Pools() {}

  /** Starts it on this host, with so many slots however many cores there are. */
  static ProcessHandle start(Sandbox sandbox, int slots) {
    sandbox.convene("pool start p -H localhost:" + slots).run().expect(0);
    return sandbox.processes("java").getFirst();
  }

  static void stop(Sandbox sandbox) {
    assertThat(sandbox.convene("pool stop p").run().expect(0).stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  /** A job in it, with more words that are split at blanks. */
  static Command job(Sandbox sandbox, String words) {
    return sandbox.convene("--pool p " + words);
  }

  static void awaitJobs(Sandbox sandbox, int running, int waiting) {
    String wanted = "\"running\":" + running + ",\"waiting\":" + waiting;
    Command status = sandbox.convene("pool status p --json");
    Await.until(wanted, () -> status.run().expect(0).stdout().contains(wanted));
  }

  static void awaitSleepers(Sandbox sandbox, int count) {
    Await.until(count + " of sleep", () -> sandbox.processes("sleep").size() == count);
  }

  /** The lines of a file, or none if it is not there yet. */
  static List<String> lines(Sandbox sandbox, String name) {
    try {
      return Files.readAllLines(sandbox.file(name));
    } catch (IOException absent) {
      return List.of();
    }
  }
}
