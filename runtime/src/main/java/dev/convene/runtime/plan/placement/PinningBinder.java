package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.pinning.Pinning;
import dev.convene.runtime.plan.pinning.Places;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Binds a host's ranks by Intel MPI's pinning. A site sets its variables for hosts of every kind,
 * so a CPU that this host lacks is passed over with a warning.
 */
final class PinningBinder {
  private final Pinning pinning;
  private final boolean excludesAll;
  private final CpuSet usable;
  private final Cells cells;

  PinningBinder(Binding.Pinned binding, Topology topology, CpuSet usable) throws JobException {
    this.usable = usable;
    pinning = Pinning.of(binding.variables());
    Topology whole = Topology.of(topology.parts(), usable, topology.quota());
    Optional<Topology> rest = whole.without(pinning.excluded());
    excludesAll = rest.isEmpty();
    cells = new Cells(rest.orElse(whole));
  }

  /** The CPUs of each rank; empty for a rank that is not bound. */
  List<CpuSet> bind(int ranks) {
    List<CpuSet> places = pinning.on() ? places(ranks) : List.of();
    List<CpuSet> bound = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      bound.add(
          places.isEmpty() ? CpuSet.NONE : places.get((rank + pinning.offset()) % places.size()));
    }
    return bound;
  }

  /** Says what of the pinning this host cannot follow. */
  Optional<String> warning(String host) {
    String where = " on " + host + ", where the job may use CPUs " + usable;
    if (pinning.on() && excludesAll) {
      return Optional.of(Pinning.EXCLUDED + " is ignored: it leaves no CPU" + where);
    } else if (pinning.on() && pinning.places() instanceof Places.Named named) {
      BitSet missing = CpuSet.union(named.sets()).bits();
      missing.andNot(usable.bits());
      if (!missing.isEmpty()) {
        return Optional.of(
            named.variable() + ": CPUs " + new CpuSet(missing) + " are passed over" + where);
      }
    }
    return Optional.empty();
  }

  private List<CpuSet> places(int ranks) {
    // An offset counts all of the host's domains, so none may be left out to even the packages.
    Pinning.Order order =
        pinning.offset() > 0 && pinning.order() == Pinning.Order.BUNCH
            ? Pinning.Order.COMPACT
            : pinning.order();
    PinningDomains domains = new PinningDomains(cells, order, ranks);
    return switch (pinning.places()) {
      case Places.Named named -> named(named.sets());
      case Places.Parts parts -> narrowed(domains.parts(parts.level()));
      case Places.Sized sized when sized.byNumber() -> byNumber(sized.size(), ranks);
      case Places.Sized sized when sized.size() == 0 -> narrowed(domains.shares());
      case Places.Sized sized -> domains.sized(sized.size(), cellsOf(cells.all()));
      case Places.Mapped mapped when mapped.order() == Pinning.Order.SCATTER ->
          cells.scatter(cells.firsts(mapped.level(), cells.all()));
      case Places.Mapped mapped ->
          new PinningDomains(cells, mapped.order(), ranks).singles(mapped.level());
      case Places.Shifted shifted -> shifted(shifted);
    };
  }

  private List<CpuSet> named(List<CpuSet> sets) {
    return sets.stream()
        .filter(set -> set.isEmpty() || set.intersects(cells.all()))
        .map(set -> set.and(cells.all()))
        .toList();
  }

  private CpuSet cellsOf(CpuSet cpus) {
    return pinning.coreCells() ? cells.firsts(Level.CORE, cpus) : cpus;
  }

  private List<CpuSet> narrowed(List<CpuSet> domains) {
    return domains.stream().map(this::cellsOf).toList();
  }

  private List<CpuSet> byNumber(int size, int ranks) {
    List<CpuSet> all =
        cellsOf(cells.all()).toList().stream().map(cpu -> CpuSet.of(List.of(cpu))).toList();
    int width = size > 0 ? size : Math.max(1, all.size() / ranks);
    return PinningDomains.wrapped(all, width, Math.max(ranks, all.size() / width));
  }

  private List<CpuSet> shifted(Places.Shifted list) {
    CpuSet processors = cells.firsts(list.level(), cells.all());
    List<CpuSet> all = cells.parts(Level.HWTHREAD, processors);
    int grain = Math.clamp(count(list.grain(), processors, 1), 1, all.size());
    List<List<CpuSet>> grains = new ArrayList<>();
    for (int first = 0; first < all.size(); first += grain) {
      grains.add(all.subList(first, Math.min(all.size(), first + grain)));
    }
    Collections.rotate(grains, -count(list.preoffset(), processors, grain));
    int shift = Math.clamp(count(list.shift(), processors, grain), 1, grains.size());
    List<List<CpuSet>> strided = new ArrayList<>();
    for (int first = 0; first < shift; first++) {
      for (int index = first; index < grains.size(); index += shift) {
        strided.add(grains.get(index));
      }
    }
    Collections.rotate(strided, -count(list.postoffset(), processors, grain));
    return strided.stream().flatMap(List::stream).toList();
  }

  /** An amount as a number of grains. */
  private int count(Places.Amount amount, CpuSet processors, int grain) {
    return switch (amount) {
      case Places.Count count -> count.count();
      case Places.Share share ->
          Cells.size(cells.parts(share.level(), processors).getFirst()) / share.divisor() / grain;
    };
  }
}
