package dev.convene.cli.topology;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import java.util.ArrayList;
import java.util.List;

/**
 * A host, with the ranks that a job would put on it.
 *
 * @param name the host's name, or that of the file which describes it
 * @param note says which host this is, if the job has several; or is empty
 */
public record HostLayout(String name, DryRun.Machine machine, List<Rank> ranks, String note) {
  /** A rank that is not bound has no CPUs. */
  public record Rank(int number, CpuSet cpus, List<Gpu> gpus) {}

  /** The layout of the host that has rank 0. */
  static HostLayout ofFirstHost(String name, DryRun.Machine machine, DryRun plan) {
    Placement placement = plan.placement();
    List<Rank> ranks = new ArrayList<>();
    for (int rank : placement.ranksOn(placement.hostOf(0))) {
      ranks.add(new Rank(rank, plan.cpus().get(rank), plan.gpus().get(rank)));
    }
    String note =
        "These are the ranks of %s, one of %d hosts. --dry-run lists all ranks."
            .formatted(placement.hostNameOf(0), placement.hostCount());
    return new HostLayout(name, machine, ranks, placement.hostCount() > 1 ? note : "");
  }

  List<CpuSet> parts(Level level) {
    return requireNonNull(machine.parts().get(level));
  }

  Hardware hardware() {
    return machine.hardware();
  }
}
