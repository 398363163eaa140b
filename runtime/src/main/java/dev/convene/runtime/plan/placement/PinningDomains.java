package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.pinning.Pinning.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Chooses the domains of a host's ranks, as Intel MPI 2021.17 does. A result may have fewer domains
 * than there are ranks, which then take them in turn.
 */
record PinningDomains(Cells cells, Order order, int ranks) {
  /** Domain {@code auto}: the ranks share out all CPUs. */
  List<CpuSet> shares() {
    if (ranks > Cells.size(cells.all())) {
      return cells.parts(Level.CORE);
    }
    return switch (order) {
      case SPREAD -> cells.distribute(cells.all(), ranks);
      case SCATTER -> cells.acrossPackages(cells.distribute(cells.all(), ranks));
      case COMPACT -> compactShares();
      case RANGE -> byNumber(compactShares());
      case BUNCH -> bunchedShares();
    };
  }

  /** Domains that are the parts of a level. */
  List<CpuSet> parts(Level level) {
    return choose(cells.parts(level), within -> cells.parts(level, within), byNuma());
  }

  /** Domains of {@code size} of these CPUs. */
  List<CpuSet> sized(int size, CpuSet cpus) {
    List<CpuSet> all = cells.parts(Level.HWTHREAD, cpus);
    if ((long) size * ranks > all.size()) {
      return wrapped(all, size, ranks);
    }
    return choose(
        whole(all, size),
        within -> whole(cells.parts(Level.HWTHREAD, within.and(cpus)), size),
        ranks % cells.parts(Level.NUMA).size() == 0 || ranks > cells.parts(Level.CORE).size());
  }

  /** The first CPU of each part of a level, as domains. */
  List<CpuSet> singles(Level level) {
    CpuSet cpus = cells.firsts(level, cells.all());
    return choose(
        cells.parts(Level.HWTHREAD, cpus),
        within -> cells.parts(Level.HWTHREAD, within.and(cpus)),
        false);
  }

  /** {@code count} runs of {@code size} cells. After the last cell they go on with the first. */
  static List<CpuSet> wrapped(List<CpuSet> all, int size, int count) {
    List<CpuSet> twice = new ArrayList<>(all);
    twice.addAll(all);
    int width = Math.min(size, all.size());
    List<CpuSet> domains = new ArrayList<>();
    // The runs repeat after as many as there are cells.
    for (int domain = 0; domain < Math.min(count, all.size()); domain++) {
      int first = domain * width % all.size();
      domains.add(CpuSet.union(twice.subList(first, first + width)));
    }
    return domains;
  }

  private static List<CpuSet> whole(List<CpuSet> all, int size) {
    return wrapped(all, size, all.size() / size);
  }

  /**
   * Picks a domain for each rank.
   *
   * @param all the host's domains, in topological order
   * @param within gives the domains that fit within some CPUs
   */
  private List<CpuSet> choose(
      List<CpuSet> all, Function<CpuSet, List<CpuSet>> within, boolean byNuma) {
    List<CpuSet> chosen = new ArrayList<>();
    if (ranks < all.size() && order == Order.BUNCH) {
      for (Group group : groups(byNuma)) {
        chosen.addAll(within.apply(group.cpus()).stream().limit(group.ranks()).toList());
      }
      // A group may be smaller than a domain, as a NUMA node is under the domain socket.
      chosen.replaceAll(domain -> widened(domain, all));
    } else if (ranks < all.size() && (order == Order.SPREAD || order == Order.SCATTER)) {
      for (CpuSet piece : cells.distribute(CpuSet.union(all), ranks)) {
        within.apply(piece).stream().limit(1).forEach(first -> chosen.add(widened(first, all)));
      }
    }
    // Where the order leaves a rank with no domain of its own, the compact order has one for it.
    boolean fits =
        chosen.size() == ranks
            && Cells.size(CpuSet.union(chosen)) == chosen.stream().mapToInt(Cells::size).sum();
    List<CpuSet> domains = fits ? chosen : all;
    return switch (order) {
      case SCATTER -> cells.acrossPackages(domains);
      case RANGE -> byNumber(domains);
      case BUNCH, COMPACT, SPREAD -> domains;
    };
  }

  /** The domain that these CPUs are a part of, or else the CPUs themselves. */
  private static CpuSet widened(CpuSet cpus, List<CpuSet> all) {
    return all.stream().filter(domain -> domain.and(cpus).equals(cpus)).findFirst().orElse(cpus);
  }

  /** Divides the parts of the largest level that has one for each rank. */
  private List<CpuSet> compactShares() {
    for (Level level : List.of(Level.values()).reversed()) {
      if (cells.parts(level).size() >= ranks) {
        return Cells.divide(cells.parts(level), ranks);
      }
    }
    throw new IllegalStateException("more ranks than CPUs");
  }

  private List<CpuSet> bunchedShares() {
    if (ranks <= cells.parts(Level.PACKAGE).size()) {
      return Cells.divide(cells.parts(Level.PACKAGE), ranks);
    }
    List<CpuSet> domains = new ArrayList<>();
    for (Group group : groups(byNuma() && ranks >= cells.parts(Level.NUMA).size())) {
      List<CpuSet> cores = cells.parts(Level.CORE, group.cpus());
      List<CpuSet> parts =
          group.ranks() <= cores.size() ? cores : cells.parts(Level.HWTHREAD, group.cpus());
      if (group.ranks() > parts.size()) {
        // The groups differ in size, as within a cpuset, and ranks would share a CPU of a small
        // one.
        return cells.distribute(cells.all(), ranks);
      }
      domains.addAll(Cells.divide(parts, group.ranks()));
    }
    return domains;
  }

  /**
   * Whether a package's ranks are shared out among its NUMA nodes. Intel's launcher does so unless
   * only the package's cores can be divided evenly.
   */
  private boolean byNuma() {
    List<CpuSet> packages = cells.parts(Level.PACKAGE);
    int cores = cells.parts(Level.CORE, packages.getFirst()).size();
    return ranks % cells.parts(Level.NUMA).size() == 0
        || cores % Math.ceilDiv(ranks, packages.size()) != 0;
  }

  private record Group(CpuSet cpus, int ranks) {}

  /** The packages or their NUMA nodes, each with an equal share of the ranks. */
  private List<Group> groups(boolean byNuma) {
    List<Group> groups = new ArrayList<>();
    List<CpuSet> packages = cells.parts(Level.PACKAGE);
    for (int index = 0; index < packages.size(); index++) {
      int own = Cells.share(ranks, packages.size(), index);
      List<CpuSet> nodes = cells.parts(byNuma ? Level.NUMA : Level.NODE, packages.get(index));
      for (int node = 0; node < nodes.size(); node++) {
        groups.add(new Group(nodes.get(node), Cells.share(own, nodes.size(), node)));
      }
    }
    return groups;
  }

  private static List<CpuSet> byNumber(List<CpuSet> domains) {
    return domains.stream().sorted((a, b) -> a.first() - b.first()).toList();
  }
}
