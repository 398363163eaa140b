package dev.convene.interop.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import java.io.File;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs random jobs for {@code -Dsoak.minutes}, two at a time. A failure prints the seed of its job,
 * and {@code -Dsoak.seed} starts from that seed; only the timing differs then.
 */
@Tag("long")
class SoakTest {
  private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("soak.minutes", 3));

  private final AtomicLong seeds = new AtomicLong(Long.getLong("soak.seed", System.nanoTime()));
  private final Map<SoakJob.Fault, Integer> rounds = new ConcurrentSkipListMap<>();
  private volatile boolean failed;

  @Test
  void noJobHangsLiesLosesALineOrLeavesAnything() {
    try (Cluster cluster = Cluster.separate(3);
        ExecutorService workers = Executors.newFixedThreadPool(2)) {
      Stream.generate(() -> CompletableFuture.runAsync(() -> runRounds(cluster), workers))
          .limit(2)
          .toList()
          .forEach(CompletableFuture::join);
    }
    assertThat(new File("/tmp").list())
        .as("where Convene turns from a full TMPDIR")
        .noneMatch(name -> name.matches("convene\\.host[123]\\..*"));
    System.out.println("rounds in " + LENGTH.toMinutes() + " minutes, by their fault: " + rounds);
  }

  private void runRounds(Cluster cluster) {
    long start = System.nanoTime();
    do {
      SoakJob soakJob = new SoakJob(seeds.getAndIncrement(), cluster);
      try (soakJob) {
        soakJob.run();
        rounds.merge(soakJob.fault, 1, Integer::sum);
      } catch (AssertionError | RuntimeException e) {
        failed = true;
        throw new AssertionError(soakJob.toString(), e);
      }
    } while (!failed && System.nanoTime() - start < LENGTH.toNanos());
  }
}
