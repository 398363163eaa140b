package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Open MPI 5's binding on one host. A process takes the first free cores of its location, and is
 * bound to the part that holds them.
 */
final class PrrteHost implements OpenMpiBinder.Host {
  private final OpenMpiPolicy policy;
  private final Level level;
  private final Topology topology;
  private final List<CpuSet> free;

  PrrteHost(OpenMpiPolicy policy, Level level, Topology topology) {
    this.policy = policy;
    this.level = level;
    this.topology = topology;
    free = new ArrayList<>(topology.parts(policy.layout().unit()));
  }

  @Override
  public Optional<List<OpenMpiBinder.Mapped>> place(int ranks) {
    List<CpuSet> parts = topology.parts(policy.mapped());
    int each = Math.max(1, policy.mapping().perPart());
    List<OpenMpiBinder.Mapped> processes = new ArrayList<>();
    while (processes.size() < ranks) {
      int before = processes.size();
      for (CpuSet part : parts) {
        for (int i = 0; i < each && processes.size() < ranks; i++) {
          take(part).ifPresent(cpus -> processes.add(new OpenMpiBinder.Mapped(part, cpus)));
        }
      }
      if (processes.size() == before) {
        List<CpuSet> all = topology.parts(policy.layout().unit());
        if (!policy.mayOverload() || free.size() == all.size()) {
          return Optional.empty();
        }
        free.clear();
        free.addAll(all);
      }
    }
    return Optional.of(processes);
  }

  /** The CPUs for one more process in this location, if it has enough left. */
  private Optional<CpuSet> take(CpuSet location) {
    int wanted = policy.cpusPerRank();
    // The cores of one process never span packages.
    for (CpuSet within : topology.touching(Level.PACKAGE, location)) {
      CpuSet both = within.and(location);
      List<CpuSet> units = free.stream().filter(both::intersects).limit(wanted).toList();
      if (units.size() == wanted) {
        free.removeAll(units);
        CpuSet taken = CpuSet.union(units);
        if (free.isEmpty() && policy.mayOverload()) {
          free.addAll(topology.parts(policy.layout().unit()));
        }
        return Optional.of(wanted > 1 ? taken : topology.touching(level, taken).getFirst());
      }
    }
    return Optional.empty();
  }
}
