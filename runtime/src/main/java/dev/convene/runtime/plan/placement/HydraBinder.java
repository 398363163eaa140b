package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * Binds a host's ranks as MPICH's Hydra does. Ranks go round the <i>domains</i>, which are the
 * mapping's parts or groups of them. A binding starts in its domain, and may reach beyond it.
 */
record HydraBinder(Topology topology, Mapping mapping, Binding.ToParts to) {
  /** Whether the layout is of MPICH's dialect, and has only what Hydra has. */
  static boolean binds(Layout layout, Binding.ToParts to) {
    Mapping mapping = layout.mapping();
    return LayoutOptions.of(layout).dialect().has(DialectRules.Trait.BINDS_AS_HYDRA)
        && mapping.spread() == Mapping.Spread.CYCLE
        && layout.ranking() == Ranking.SLOT
        && mapping.cpusPerRank() == 0
        && layout.cpus().isEmpty()
        && to.mayShare();
  }

  List<CpuSet> bind(int ranks) {
    List<CpuSet> mapped = topology.parts(mapping.level().orElse(to.level()));
    List<CpuSet> targets = topology.parts(to.level());
    int group = Math.min(mapped.size(), mapping.level().isPresent() ? mapping.width() : to.width());
    int width = Math.min(targets.size(), to.width());
    // Hydra takes all parts of a level to be of one size.
    int threads = topology.parts(Level.HWTHREAD).size();
    int domainSize = threads / mapped.size() * group;
    int bindingSize = threads / targets.size() * width;
    boolean narrower = bindingSize < domainSize;
    int domains = mapped.size() / gcd(mapped.size(), group);
    int steps = narrower ? domainSize / gcd(domainSize, bindingSize) : 1;

    List<CpuSet> bound = new ArrayList<>();
    for (int rank = 0; rank < Math.min(ranks, domains * steps); rank++) {
      int first = rank % domains * group % mapped.size();
      CpuSet domain = run(mapped, first, group);
      List<CpuSet> own = topology.touching(Level.HWTHREAD, domain);
      int start = own.indexOf(topology.touching(Level.HWTHREAD, mapped.get(first)).getFirst());
      CpuSet thread = own.get((start + rank / domains * bindingSize) % own.size());
      List<CpuSet> choices = narrower ? topology.touching(to.level(), covering(domain)) : targets;
      bound.add(
          run(choices, choices.indexOf(topology.touching(to.level(), thread).getFirst()), width));
    }
    while (bound.size() < ranks) {
      bound.add(bound.get(bound.size() - domains * steps));
    }
    return bound;
  }

  /** The smallest part that has all of these CPUs. */
  private CpuSet covering(CpuSet cpus) {
    for (Level level : Level.values()) {
      List<CpuSet> parts = topology.touching(level, cpus);
      if (parts.size() == 1) {
        return parts.getFirst();
      }
    }
    return topology.all();
  }

  /** Neighbouring parts. After the last one comes the first. */
  private static CpuSet run(List<CpuSet> parts, int first, int count) {
    List<CpuSet> taken = new ArrayList<>();
    while (taken.size() < count) {
      taken.add(parts.get((first + taken.size()) % parts.size()));
    }
    return CpuSet.union(taken);
  }

  private static int gcd(int a, int b) {
    return BigInteger.valueOf(a).gcd(BigInteger.valueOf(b)).intValue();
  }
}
