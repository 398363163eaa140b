package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Each host's files are copied to the root through the tree. */
class HarvestTest {
  private static final int HOSTS = 12;

  private final Simulation simulation = new Simulation().hosts(HOSTS, 2).mapBy("node");

  private void harvestTo(String home) {
    simulation.spec(spec -> spec.harvest(new Harvest("FOLDER", home, "probe.so")));
    for (int node = 1; node < HOSTS; node++) {
      String host = Simulation.hostName(node);
      simulation.file(host + ":/scratch/" + host + ".long", longFile(node));
      simulation.file(host + ":/scratch/" + host + ".empty", "");
      simulation.file(host + ":skew", node + "000000");
    }
  }

  /** Some hosts' files are a whole number of chunks, and some are not. */
  private static String longFile(int node) {
    return "%08d".formatted(node).repeat(node << 14);
  }

  @Test
  void filesAndClocksReachTheRootThoughTheJobFails() {
    harvestTo("/home");
    Set<String> folders = new HashSet<>();
    JobResult result =
        simulation
            .environment(Map.of("LD_PRELOAD", "own.so"))
            .run(
                HOSTS,
                process -> {
                  folders.add(process.environment().get("FOLDER"));
                  assertThat(process.environment())
                      .containsEntry("LD_PRELOAD", "own.so:/lib/probe.so");
                  process.sleep(Duration.ofSeconds(1 + process.rank()));
                  return 3;
                });

    assertThat(result.status()).isEqualTo(3);
    assertThat(folders).containsExactlyInAnyOrder("/home", "/scratch");
    for (int node = 1; node < HOSTS; node++) {
      String path = "a:/home/" + Simulation.hostName(node);
      assertThat(simulation.files().get(path + ".long").equals(longFile(node))).as(path).isTrue();
      assertThat(simulation.files().get(path + ".empty")).isEmpty();
      assertThat(Long.parseLong(simulation.files().get(path + ".clock").strip()))
          .isCloseTo(-node * 1_000_000_000L, within(20_000_000L));
    }
    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void aLostHostCostsOnlyItsOwnFiles() {
    harvestTo("/home");
    simulation
        .loseHost(6, Duration.ofSeconds(5))
        .run(
            HOSTS,
            process -> {
              process.sleep(Duration.ofMinutes(5));
              return 0;
            });

    assertThat(simulation.files())
        .containsKey("a:/home/l.long")
        .doesNotContainKey("a:/home/g.long");
    assertThat(simulation.notices()).contains("not all files came from g: it was lost");
  }

  @Test
  void aFullDiskOnTheRootDoesNotFailTheJob() {
    harvestTo("/full");

    assertThat(simulation.run(HOSTS, process -> 0).status()).isZero();
    assertThat(simulation.notices()).contains("not all files came from b: no space left");
  }
}
