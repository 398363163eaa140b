package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import dev.convene.runtime.sim.Stalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/**
 * Random jobs in which starts, files, kills and links stall, for a while or for ever, under a small
 * memory budget. To replay one that fails, run with {@code -Dseed=N}.
 */
class RandomStallsTest {
  private static final long BUDGET = 8 << 20;
  private static final Duration STALL_AFTER = Duration.ofSeconds(40);
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  /** The stacks, the grace, the wait after SIGKILL, that for a file, and a link's silence. */
  private static final Duration ENDING = Duration.ofSeconds(7 + 5 + 8 + 4 + 30);

  private static final List<String> FILES =
      List.of("/tmp", "/bin/app", "/work/ucx.conf", "/scratch", "/scratch/journal");

  @Test
  void everyJobEndsOrIsNamedAsWaitingAndTheBudgetHolds() {
    Seeds.each(400, seed -> new RandomJob(seed).check());
  }

  private static final class RandomJob {
    private final SplittableRandom random;
    private final Simulation simulation;
    private final int hosts;
    private final int size;
    private final int failing;
    private final Map<Integer, Duration> frozen = new HashMap<>();

    /** Whether something stalls for ever before the ranks can end. */
    private boolean hangs;

    private boolean losesHost;

    RandomJob(long seed) {
      random = new SplittableRandom(seed);
      hosts = 2 + random.nextInt(4);
      size = hosts + random.nextInt(6);
      failing = random.nextInt(3) == 0 ? random.nextInt(size) : -1;
      simulation =
          new Simulation(seed).hosts(hosts, 1 + random.nextInt(3)).mapBy("node").memory(BUDGET);
      simulation.spec(
          spec ->
              spec.patience(
                  new Patience(Optional.of(TIMEOUT), Duration.ofSeconds(5), STALL_AFTER)));
      simulation.slowReader(Duration.ofMillis(random.nextInt(20)));
    }

    void check() {
      List<Integer> kinds = new ArrayList<>(List.of(0, 1, 2, 3));
      for (int count = 1 + random.nextInt(3); count > 0; count--) {
        stall(kinds.remove(/* index */ random.nextInt(kinds.size())));
      }

      JobResult result = simulation.run(size, this::rank);

      assertThat(simulation.duration()).isLessThan(TIMEOUT.plus(ENDING));
      assertThat(simulation.peakMemory()).isLessThanOrEqualTo(BUDGET);
      assertThat(simulation.usedMemory()).isZero();
      if (result.status() == 124) {
        assertThat(hangs).as("a stall for ever").isTrue();
        assertThat(simulation.timeOf("waited")).isLessThan(TIMEOUT);
      } else if (result.status() == 125) {
        assertThat(losesHost).as("%s", result).isTrue();
      } else {
        assertThat(result.status()).isEqualTo(failing < 0 ? 0 : 3);
        assertThat(hangs && failing < 0).as("a pass in spite of a stall for ever").isFalse();
      }
    }

    private void stall(int kind) {
      Duration time =
          List.of(
                  Duration.ofSeconds(2),
                  Duration.ofSeconds(20),
                  Duration.ofSeconds(100),
                  Stalls.FOR_EVER)
              .get(random.nextInt(4));
      boolean forEver = time.equals(Stalls.FOR_EVER);
      switch (kind) {
        case 0 -> {
          String file = FILES.get(random.nextInt(FILES.size()));
          simulation.stallFile(random.nextInt(hosts), file, time);
          hangs |= forEver && !file.startsWith("/scratch");
        }
        case 1 -> {
          simulation.stallExec(random.nextInt(size), time, random.nextBoolean());
          hangs |= forEver;
        }
        case 2 -> {
          frozen.put(random.nextInt(size), time);
          hangs |= forEver;
        }
        default -> {
          simulation.stallLink(
              1 + random.nextInt(hosts - 1), Duration.ofNanos(random.nextLong(20_000_000)), time);
          losesHost = time.toSeconds() >= 30;
        }
      }
    }

    private int rank(SimProcess process) {
      SimPmi pmi = new SimPmi(process);
      for (int i = random.nextInt(20) == 0 ? 100 : 2; i > 0; i--) {
        process.print(
            StreamName.STDOUT,
            "x".repeat(1 + random.nextInt(40_000)) + (random.nextInt(30) == 0 ? "\n" : ""));
      }
      if (frozen.containsKey(process.rank())) {
        process.freeze(frozen.get(process.rank()));
      }
      if (process.rank() == failing) {
        return 3;
      }
      pmi.put("key" + process.rank(), "value");
      pmi.barrier();
      assertThat(pmi.get("key0")).isEqualTo("value");
      return pmi.finish();
    }
  }
}
