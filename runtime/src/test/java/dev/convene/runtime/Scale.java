package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import dev.convene.runtime.sim.Traffic;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Locale;

/**
 * One large simulated job: 100 ranks a host each commit an address, fence with collection, read a
 * distant peer's and finalize. {@code benchmarks/scale} runs it, in a JVM for each size.
 */
public final class Scale {
  private static final int RANKS_PER_HOST = 100;

  private Scale() {}

  static Traffic run(int hosts, int ranksPerHost, int fanOut) {
    int ranks = hosts * ranksPerHost;
    Simulation simulation =
        new Simulation()
            .hosts(hosts, fanOut)
            .mapBy("ppr:" + ranksPerHost + ":node")
            .sharingMessages();
    JobResult result =
        simulation.run(
            ranks,
            process -> {
              SimPmix pmix = new SimPmix(process);
              pmix.commit("address", "%032d".formatted(process.rank()));
              pmix.fence(true);
              int peer = (process.rank() + ranks / 2) % ranks;
              assertThat(Integer.parseInt(pmix.get(peer, "address"))).isEqualTo(peer);
              return pmix.finish();
            });
    assertThat(result.status()).isZero();
    return simulation.traffic();
  }

  /** Takes the number of ranks, and prints a row of a table. */
  public static void main(String[] arguments) {
    int ranks = Integer.parseInt(arguments[0]);
    Traffic traffic = run(ranks / RANKS_PER_HOST, RANKS_PER_HOST, Access.DEFAULT.fanOut());
    long peak =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getPeakUsage().getUsed())
            .sum();
    System.out.printf(
        Locale.ROOT,
        "| %,d | %,d | %,d | %d | %,d | %,.1f MB | %,d MB |%n",
        ranks,
        ranks / RANKS_PER_HOST,
        traffic.atRoot(),
        traffic.fenceRounds(),
        traffic.messages(),
        traffic.bytes() / 1e6,
        peak / 1_000_000);
  }
}
