package dev.convene.runtime.plan;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.MemoryPolicy;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.placement.Topology;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds a binding that slows a host's ranks, and that the user probably did not mean. */
final class BindingWarning {
  private BindingWarning() {}

  /** {@code topology} has the CPUs that the job may use. */
  static Optional<String> of(HostPlan plan, Topology topology) {
    if (CpuSet.union(plan.cpus()).isEmpty()) {
      return plan.spec().options().isEmpty() ? Optional.empty() : noLocalMemory(plan);
    }
    Optional<String> shared = sharedCores(plan);
    // Ranks with GPUs are meant to leave the parts that have none.
    return shared.isPresent() || !plan.gpus().isEmpty() ? shared : piledUp(plan, topology);
  }

  private static Optional<String> noLocalMemory(HostPlan plan) {
    return JobOptions.of(plan.spec()).memoryPolicy() == MemoryPolicy.LOCAL
            && plan.hardware().numaNodes().size() > 1
        ? Optional.of(
            "--mem-bind local has no effect on "
                + plan.placement().hostName(plan.host())
                + ", where the ranks are not bound; --map-by auto or --map-by numa binds them")
        : Optional.empty();
  }

  /** Ranks that have asked for cores of their own, and share them. */
  private static Optional<String> sharedCores(HostPlan plan) {
    Layout job = plan.spec().layout();
    if (job.oversubscription() == Layout.Oversubscription.ALLOWED
        || LayoutOptions.of(job).overload()) {
      return Optional.empty();
    }
    long wanted = 0;
    BitSet got = new BitSet();
    for (int rank : plan.localRanks()) {
      int each = LayoutOptions.ofProgram(job, plan.placement().appOf(rank)).mapping().cpusPerRank();
      if (each > 1 && !plan.cpusOf(rank).isEmpty()) {
        wanted += each;
        got.or(plan.cpusOf(rank).bits());
      }
    }
    int units = plan.topology().touching(job.unit(), new CpuSet(got)).size();
    return wanted <= units
        ? Optional.empty()
        : Optional.of(
            "ranks on "
                + plan.placement().hostName(plan.host())
                + " share "
                + job.unit()
                + "s: they ask for "
                + wanted
                + " in all, and get "
                + units
                + "; use fewer ranks or "
                + (JobOptions.of(plan.spec()).threads() ? "threads" : "a smaller PE"));
  }

  /** Several ranks on one part, while another part of that level has none. */
  private static Optional<String> piledUp(HostPlan plan, Topology topology) {
    for (Layout layout : LayoutOptions.ofPrograms(plan.spec().layout())) {
      if (layout.namesCpus() || layout.binding() instanceof Binding.Pinned) {
        return Optional.empty();
      }
    }
    Set<CpuSet> seen = new HashSet<>();
    CpuSet used = CpuSet.union(plan.cpus());
    for (CpuSet cpus : plan.cpus()) {
      if (cpus.isEmpty()) {
        // A rank that is not bound may use any part.
        return Optional.empty();
      }
    }
    Set<CpuSet> tried = new HashSet<>();
    for (CpuSet cpus : plan.cpus()) {
      if (seen.add(cpus) || !tried.add(cpus)) {
        continue;
      }
      for (Level level : List.of(Level.values()).reversed()) {
        List<CpuSet> parts = topology.parts(level);
        int idle = parts.size() - topology.touching(level, used).size();
        if (idle > 0 && parts.contains(cpus)) {
          return Optional.of(
              Collections.frequency(plan.cpus(), cpus)
                  + " ranks on "
                  + plan.placement().hostName(plan.host())
                  + " are bound to "
                  + level
                  + " "
                  + plan.topology().indices(level, cpus)
                  + ", while "
                  + idle
                  + " of the "
                  + parts.size()
                  + (idle == 1 ? " has" : " have")
                  + " no rank; --map-by "
                  + level
                  + " spreads them");
        }
      }
    }
    return Optional.empty();
  }
}
