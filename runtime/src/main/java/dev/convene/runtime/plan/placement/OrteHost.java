package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Open MPI 4's binding on one host. It counts the processes of each part, and a process gets the
 * least loaded part that its location touches.
 */
final class OrteHost implements OpenMpiBinder.Host {
  private final OpenMpiPolicy policy;
  private final Topology topology;
  private final List<CpuSet> parts;
  private final boolean inPlace;
  private final int[] units;
  private final int[] load;
  private int placed;

  OrteHost(OpenMpiPolicy policy, Level level, Topology topology) {
    this.policy = policy;
    this.topology = topology;
    parts = topology.parts(level);
    inPlace = level == policy.mapped();
    units =
        parts.stream()
            .mapToInt(part -> topology.touching(policy.layout().unit(), part).size())
            .toArray();
    load = new int[parts.size()];
  }

  @Override
  public Optional<List<OpenMpiBinder.Mapped>> place(int ranks) {
    List<OpenMpiBinder.Mapped> processes = new ArrayList<>();
    for (CpuSet location : policy.locations(topology, placed, ranks)) {
      int part = inPlace ? withRoom(parts.indexOf(location)) : leastLoaded(location);
      List<CpuSet> taken = new ArrayList<>();
      for (int got = 0; got < policy.cpusPerRank(); got += units[part++]) {
        if (part == parts.size() || (++load[part] > units[part] && !policy.mayOverload())) {
          return Optional.empty();
        }
        taken.add(parts.get(part));
      }
      processes.add(new OpenMpiBinder.Mapped(location, CpuSet.union(taken)));
    }
    placed += ranks;
    return Optional.of(processes);
  }

  /** This part if it has room, or else the nearest after it, or else before it. */
  private int withRoom(int wanted) {
    for (int part = wanted; part < load.length; part++) {
      if (load[part] < units[part]) {
        return part;
      }
    }
    for (int part = wanted; part >= 0; part--) {
      if (load[part] < units[part]) {
        return part;
      }
    }
    return wanted;
  }

  private int leastLoaded(CpuSet location) {
    int best = -1;
    for (int part = 0; part < load.length; part++) {
      if (parts.get(part).intersects(location) && (best < 0 || load[part] < load[best])) {
        best = part;
      }
    }
    return best;
  }
}
