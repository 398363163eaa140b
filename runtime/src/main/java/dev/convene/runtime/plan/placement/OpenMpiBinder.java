package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Binds a job's ranks as Open MPI's launchers do. They first give each process a location and its
 * CPUs, and only then a rank.
 */
final class OpenMpiBinder {
  /** One version's way to place the processes of one host, program by program. */
  interface Host {
    /** The next program's processes, in the order of the mapping. Empty if the CPUs run out. */
    Optional<List<Mapped>> place(int ranks);
  }

  /** A process that has no rank yet: the part that it is mapped to, and the CPUs it is bound to. */
  record Mapped(CpuSet location, CpuSet cpus) {}

  private final OpenMpiPolicy policy;
  private final Placement placement;
  private final Map<String, Integer> slots = new HashMap<>();
  private final boolean anyOversubscribed;

  OpenMpiBinder(JobSpec spec, Placement placement) {
    this.placement = placement;
    policy = new OpenMpiPolicy(spec.layout(), placement.size());
    for (App app : spec.apps()) {
      for (HostEntry entry : Hosts.merged(app.hosts())) {
        entry.slots().ifPresent(count -> slots.merge(entry.name(), count, Math::max));
      }
    }
    boolean any = false;
    for (int host = 0; host < placement.hostCount(); host++) {
      any |=
          placement.sizeOn(host) > slots.getOrDefault(placement.hostName(host), Integer.MAX_VALUE);
    }
    anyOversubscribed = any;
  }

  /** Whether it binds a host that has this binding. {@link CpuBinder} does all others. */
  static boolean binds(Layout layout, Binding binding) {
    return OpenMpiPolicy.appliesTo(layout)
        && layout.cpus().isEmpty()
        && binding.equals(layout.binding())
        && (binding instanceof Binding.Implied
            || (binding instanceof Binding.ToParts to && to.width() == 1));
  }

  /** A host's slots, or 0 if no list gives them. */
  int slotsOf(int host) {
    return slots.getOrDefault(placement.hostName(host), 0);
  }

  /** The CPUs of a host's ranks. {@code counts} has their number for each program. */
  List<CpuSet> bind(int host, List<Integer> counts, Topology topology) throws JobException {
    List<CpuSet> unbound = Collections.nCopies(placement.sizeOn(host), CpuSet.NONE);
    Optional<Level> level = policy.bound();
    if (level.isEmpty() || (policy.bindsByDefault() && dropsDefault(host, topology))) {
      return unbound;
    }
    Host binder =
        policy.isOrte()
            ? new OrteHost(policy, level.get(), topology)
            : new PrrteHost(policy, level.get(), topology);
    List<CpuSet> bound = new ArrayList<>();
    for (int ranks : counts) {
      List<Mapped> processes = binder.place(ranks).orElse(null);
      if (processes == null && policy.bindsByDefault()) {
        return unbound;
      } else if (processes == null) {
        throw new JobException(
            placement.hostName(host)
                + " has too few "
                + policy.layout().unit()
                + "s to bind "
                + unbound.size()
                + " ranks in this way; --bind-to "
                + level.get()
                + ":overload-allowed lets ranks share them");
      }
      for (List<Integer> turn :
          policy.turns(topology, processes.stream().map(Mapped::location).toList())) {
        turn.forEach(index -> bound.add(processes.get(index).cpus()));
      }
    }
    return bound;
  }

  private boolean dropsDefault(int host, Topology topology) {
    int units = topology.parts(policy.layout().unit()).size();
    if (policy.isOrte()) {
      return anyOversubscribed || (slotsOf(host) == 0 && placement.sizeOn(host) > units);
    }
    // When it maps by slot, PRRTE expects all slots to be filled.
    return policy.mapped() == Level.NODE
        && policy.mapping().spread() == Mapping.Spread.FILL
        && policy.mapping().perPart() == 0
        && slotsOf(host) > units;
  }
}
