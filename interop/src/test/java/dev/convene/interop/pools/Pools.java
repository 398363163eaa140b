package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** Helpers for the pool named {@code p}, which most of these tests use. */
final class Pools {
  private Pools() {}

  /** Starts the pool on this host with this many slots, whatever the number of cores. */
  static ProcessHandle start(Sandbox sandbox, int slots) {
    sandbox.convene("pool start p -H localhost:" + slots).run().expect(0);
    return sandbox.processes("convene").getFirst();
  }

  static void stop(Sandbox sandbox) {
    assertThat(sandbox.convene("pool stop p").run().expect(0).stderr()).isEmpty();
    sandbox.assertNothingLeft();
  }

  /** A job in the pool, with further arguments that are split at blanks. */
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
