package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Ways to divide and order a host's CPUs. A cell is one CPU, and lists are in topological order.
 */
final class Cells {
  private static final List<Level> OUTSIDE_IN = List.of(Level.values()).reversed();

  private final Topology topology;

  Cells(Topology topology) {
    this.topology = topology;
  }

  CpuSet all() {
    return topology.all();
  }

  /** What lies within some CPUs of each part of a level. */
  List<CpuSet> parts(Level level, CpuSet within) {
    return topology.touching(level, within).stream().map(part -> part.and(within)).toList();
  }

  List<CpuSet> parts(Level level) {
    return topology.parts(level);
  }

  /** The first CPU of each part of a level, within some CPUs. */
  CpuSet firsts(Level level, CpuSet within) {
    return CpuSet.of(parts(level, within).stream().map(CpuSet::first).toList());
  }

  /** Unions of neighbouring parts, {@code count} in all. The first ones get the remainder. */
  static List<CpuSet> divide(List<CpuSet> parts, int count) {
    List<CpuSet> pieces = new ArrayList<>();
    for (int piece = 0, first = 0; piece < count; piece++) {
      int size = share(parts.size(), count, piece);
      pieces.add(CpuSet.union(parts.subList(first, first + size)));
      first += size;
    }
    return pieces;
  }

  /** What one of several takers gets of a total. The first ones get the remainder. */
  static int share(int total, int takers, int taker) {
    return total / takers + (taker < total % takers ? 1 : 0);
  }

  /**
   * Divides CPUs into pieces that are as far apart as possible: each part gets pieces in proportion
   * to its size. A part that gets none joins the piece before it.
   */
  List<CpuSet> distribute(CpuSet cpus, int count) {
    List<CpuSet> children = children(cpus);
    if (count == 1 || children.size() == 1) {
      return Collections.nCopies(count, cpus);
    } else if (count == children.size()) {
      return children;
    }
    List<CpuSet> pieces = new ArrayList<>();
    long seen = 0;
    for (CpuSet child : children) {
      seen += size(child);
      int own = (int) Math.ceilDiv(seen * count, size(cpus)) - pieces.size();
      if (own > 0) {
        pieces.addAll(distribute(child, own));
      } else {
        pieces.add(CpuSet.union(List.of(pieces.removeLast(), child)));
      }
    }
    return pieces;
  }

  /** Single CPUs, ordered so that each is as far as possible from those before it. */
  List<CpuSet> scatter(CpuSet cpus) {
    List<CpuSet> children = children(cpus);
    return children.size() == 1
        ? children
        : interleave(children.stream().map(this::scatter).toList());
  }

  /** Takes the sets from each package in turn. A set belongs to the package of its first CPU. */
  List<CpuSet> acrossPackages(List<CpuSet> sets) {
    List<List<CpuSet>> byPackage = new ArrayList<>();
    for (CpuSet part : parts(Level.PACKAGE)) {
      byPackage.add(sets.stream().filter(set -> part.intersects(first(set))).toList());
    }
    return interleave(byPackage);
  }

  static CpuSet first(CpuSet cpus) {
    return CpuSet.of(List.of(cpus.first()));
  }

  static int size(CpuSet cpus) {
    return cpus.bits().cardinality();
  }

  /** The parts of the largest level that divides these CPUs. A single CPU is its own only part. */
  private List<CpuSet> children(CpuSet cpus) {
    for (Level level : OUTSIDE_IN) {
      List<CpuSet> parts = parts(level, cpus);
      if (parts.size() > 1) {
        return parts;
      }
    }
    return List.of(cpus);
  }

  private static List<CpuSet> interleave(List<List<CpuSet>> lists) {
    List<CpuSet> all = new ArrayList<>();
    int longest = lists.stream().mapToInt(List::size).max().orElse(0);
    for (int index = 0; index < longest; index++) {
      for (List<CpuSet> list : lists) {
        if (index < list.size()) {
          all.add(list.get(index));
        }
      }
    }
    return all;
  }
}
