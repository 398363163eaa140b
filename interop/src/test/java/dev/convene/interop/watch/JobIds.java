package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Sandbox;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Waits for the ids of a sandbox's standalone jobs, which appear a moment after their launch. */
final class JobIds {
  private JobIds() {}

  /** The id of the only job. */
  static String job(Sandbox sandbox) {
    return jobs(sandbox, 1).getFirst();
  }

  /**
   * The id of the only job on the cluster's first host, whose pids differ from those outside it.
   */
  static String job(Cluster cluster, Sandbox sandbox) {
    Command ps = cluster.convene(sandbox, "ps");
    List<String> lines = new ArrayList<>();
    Await.until(
        "a job in ps", () -> lines.addAll(ps.run().expect(0).lines().stream().skip(1).toList()));
    assertThat(lines).hasSize(1);
    return lines.getFirst().split(" ", 2)[0];
  }

  /**
   * Waits for that many jobs. Looking for their control sockets is cheaper than {@code convene ps}.
   */
  static List<String> jobs(Sandbox sandbox, int count) {
    Await.until(count + " jobs that can be asked", () -> ids(sandbox).size() == count);
    return ids(sandbox);
  }

  private static List<String> ids(Sandbox sandbox) {
    return Stream.of(sandbox.tmp().toFile().listFiles())
        .filter(directory -> directory.getName().contains(".process-"))
        .filter(directory -> new File(directory, "control").exists())
        .map(directory -> directory.getName().replaceFirst(".*-", ""))
        .toList();
  }
}
