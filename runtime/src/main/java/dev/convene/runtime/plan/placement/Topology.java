package dev.convene.runtime.plan.placement;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The CPUs that a Node may use, grouped into packages, NUMA nodes, caches and cores.
 *
 * @param parts the objects of each level, in hwloc's logical order
 * @param quota how many CPUs' worth of time the Node may use
 * @param hardware its GPUs, network cards and memory, once a job has needed them
 */
public record Topology(Map<Level, List<CpuSet>> parts, int quota, Hardware hardware) {
  private static final List<Level> OUTSIDE_IN =
      List.of(Level.PACKAGE, Level.NUMA, Level.L3CACHE, Level.L2CACHE, Level.CORE);

  /**
   * Sorts a machine's parts, and limits them to the allowed CPUs. Missing levels are filled in: a
   * CPU without a core is its own core, a core without an L2 cache has its own, and a larger level
   * has one part.
   */
  public static Topology of(Map<Level, List<CpuSet>> described, CpuSet allowed, int quota) {
    List<Integer> cpus = allowed.toList();
    Map<Level, Map<Integer, CpuSet>> owners = new EnumMap<>(Level.class);
    for (Level level : Level.values()) {
      Map<Integer, CpuSet> owner = new HashMap<>();
      for (CpuSet part : described.getOrDefault(level, List.of())) {
        CpuSet usable = part.and(allowed);
        usable.toList().forEach(cpu -> owner.putIfAbsent(cpu, usable));
      }
      for (int cpu : cpus) {
        if (level == Level.HWTHREAD || level == Level.CORE) {
          owner.putIfAbsent(cpu, CpuSet.of(List.of(cpu)));
        } else {
          owner.putIfAbsent(
              cpu,
              level == Level.L2CACHE ? requireNonNull(owners.get(Level.CORE)).get(cpu) : allowed);
        }
      }
      owners.put(level, owner);
    }
    for (Level level : OUTSIDE_IN.reversed()) {
      Map<Integer, CpuSet> owner = requireNonNull(owners.get(level));
      // Comparator's own lambdas are serializable, which the AOT cache cannot hold.
      cpus.sort(
          (a, b) -> requireNonNull(owner.get(a)).first() - requireNonNull(owner.get(b)).first());
    }
    Map<Level, List<CpuSet>> parts = new EnumMap<>(Level.class);
    owners.forEach(
        (level, owner) -> {
          Map<Integer, CpuSet> byFirst = new LinkedHashMap<>();
          for (int cpu : cpus) {
            CpuSet part = requireNonNull(owner.get(cpu));
            byFirst.putIfAbsent(part.first(), part);
          }
          parts.put(level, List.copyOf(byFirst.values()));
        });
    return new Topology(parts, Math.min(quota, cpus.size()), Hardware.UNKNOWN);
  }

  public Topology with(Hardware found) {
    return new Topology(parts, quota, found);
  }

  /** The topology without these CPUs, or empty if no CPU is left. */
  public Optional<Topology> without(CpuSet cpus) {
    if (cpus.isEmpty()) {
      return Optional.of(this);
    }
    BitSet rest = all().bits();
    rest.andNot(cpus.bits());
    return rest.isEmpty()
        ? Optional.empty()
        : Optional.of(of(parts, new CpuSet(rest), quota).with(hardware));
  }

  public List<CpuSet> parts(Level level) {
    return requireNonNull(parts.get(level));
  }

  public CpuSet all() {
    return parts(Level.NODE).getFirst();
  }

  /** The parts of a level that have any of these CPUs. */
  public List<CpuSet> touching(Level level, CpuSet cpus) {
    List<CpuSet> touched = new ArrayList<>(parts(level));
    touched.removeIf(part -> !part.intersects(cpus));
    return touched;
  }

  /** The PMIx locality string of these CPUs, from which Open MPI learns what two ranks share. */
  public String locality(CpuSet cpus) {
    StringJoiner text = new StringJoiner(":");
    text.add("SK" + indices(Level.PACKAGE, cpus)).add("L3" + indices(Level.L3CACHE, cpus));
    text.add("L2" + indices(Level.L2CACHE, cpus));
    // A core's threads share its first-level cache.
    for (String name : List.of("L1", "CR")) {
      text.add(name + indices(Level.CORE, cpus));
    }
    return text.add("HT" + indices(Level.HWTHREAD, cpus))
        .add("NM" + indices(Level.NUMA, cpus))
        .toString();
  }

  /** The logical numbers of the parts that have any of these CPUs, such as {@code 0-1}. */
  public String indices(Level level, CpuSet cpus) {
    BitSet indices = new BitSet();
    for (int index = 0; index < parts(level).size(); index++) {
      indices.set(index, parts(level).get(index).intersects(cpus));
    }
    return Ranges.format(indices, Integer.MAX_VALUE);
  }
}
