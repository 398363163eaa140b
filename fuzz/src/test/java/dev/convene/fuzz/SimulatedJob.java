package dev.convene.fuzz;

import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * A simulated job of two ranks, whose rank 0 sends the fuzzed input. The simulator checks that the
 * job ends and leaves nothing behind.
 */
final class SimulatedJob {
  /** The servers and what they call. The rest of the job is the same for most inputs. */
  static final List<String> SERVERS =
      List.of(
          "pmix.**",
          "runtime.core.pmi.**",
          "runtime.core.exchange.**",
          "runtime.core.tool.**",
          "runtime.core.head.**",
          "runtime.job.**");

  private SimulatedJob() {}

  /** Runs the job, and returns whether the server kept rank 0's connection open. */
  static boolean run(int hosts, Consumer<SimProcess> rankZero) {
    Simulation simulation =
        new Simulation().hosts(hosts, 2).mapBy("node").withLogs().spec(SimulatedJob::bounded);
    simulation.run(
        2,
        process -> {
          if (process.job() > 1) {
            return 0;
          } else if (process.rank() == 0) {
            rankZero.accept(process);
          } else {
            new SimPmix(process).commit("key", "value");
          }
          process.sleep(Duration.ofSeconds(3));
          return 0;
        });
    return simulation.notices().stream()
        .noneMatch(notice -> notice.contains("closed a connection"));
  }

  /** Forbids oversubscription: a spawn of thousands of ranks would be slow, but no bug. */
  private static JobSpec bounded(JobSpec spec) {
    return spec.layout(spec.layout().strict());
  }
}
