package dev.convene.runtime.core.head;

import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.placement.HardwareBinder;
import dev.convene.runtime.plan.placement.PoolHost;
import java.util.stream.IntStream;

/** What a job asks of a pool, over all its programs. */
final class JobDemand {
  private JobDemand() {}

  /** The job with as many ranks of each program as it has in this placement. */
  static JobSpec sized(JobSpec spec, Placement placement) {
    return spec.apps(
        IntStream.range(0, placement.appCount())
            .mapToObj(app -> spec.apps().get(app).ranks(placement.sizeOf(app)))
            .toList());
  }

  static int slots(PoolHost host, Layout layout) {
    int units = host.topology().parts(layout.unit()).size();
    return host.entry().slots().orElse(Math.min(units, host.topology().quota()));
  }

  /** The cores that a job asks for on the host with this index in its placement. */
  static int coresOn(JobSpec spec, Placement placement, int index) {
    return sum(spec, placement, index, 1);
  }

  /** The slots that it takes there. */
  static int slotsOn(JobSpec spec, Placement placement, int index, PoolHost host) {
    return sum(spec, placement, index, coresPerSlot(spec, host));
  }

  static int fewestSlotsPerRank(JobSpec spec, PoolHost host) {
    int fewest = Integer.MAX_VALUE;
    for (Layout layout : LayoutOptions.ofPrograms(spec.layout())) {
      fewest = Math.min(fewest, slotsPerRank(layout, coresPerSlot(spec, host)));
    }
    return fewest;
  }

  private static int sum(JobSpec spec, Placement placement, int index, int coresPerSlot) {
    if (LayoutOptions.of(spec.layout()).programs().isEmpty()) {
      return placement.sizeOn(index) * slotsPerRank(spec.layout(), coresPerSlot);
    }
    int slots = 0;
    for (int rank : placement.ranksOn(index)) {
      slots +=
          slotsPerRank(LayoutOptions.ofProgram(spec.layout(), placement.appOf(rank)), coresPerSlot);
    }
    return slots;
  }

  private static int slotsPerRank(Layout layout, int coresPerSlot) {
    return Math.max(1, Math.ceilDiv(layout.mapping().cpusPerRank(), coresPerSlot));
  }

  /**
   * To {@code --threads}, a slot has its share of the cores, as does a task of {@code sbatch -c}.
   */
  private static int coresPerSlot(JobSpec spec, PoolHost host) {
    if (!JobOptions.of(spec).threads()) {
      return 1;
    }
    int cores =
        Math.min(host.topology().parts(spec.layout().unit()).size(), host.topology().quota());
    return Math.max(1, cores / Math.max(1, slots(host, spec.layout())));
  }

  static boolean needsHardware(JobSpec spec) {
    return JobOptions.of(spec).needsHardware();
  }

  /** Whether any rank may be bound, by an option or to be near its GPU. */
  static boolean binds(JobSpec spec) {
    if (needsHardware(spec)
        && HardwareBinder.appliesTo(spec)
        && HardwareBinder.leavesCpusOpen(spec)) {
      return true;
    }
    for (Layout layout : LayoutOptions.ofPrograms(spec.layout())) {
      if (layout.binds()) {
        return true;
      }
    }
    return false;
  }

  static boolean namesCpus(JobSpec spec) {
    return LayoutOptions.ofPrograms(spec.layout()).stream().anyMatch(Layout::namesCpus);
  }
}
