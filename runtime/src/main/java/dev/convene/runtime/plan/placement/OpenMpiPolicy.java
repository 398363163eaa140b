package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A layout as one of Open MPI's launchers completes it, with its defaults for mapping and binding.
 *
 * @param size the ranks of the whole job, on which the defaults depend
 */
record OpenMpiPolicy(Layout layout, int size) {
  /** Up to this many ranks are bound to cores by default, and more to NUMA nodes. */
  private static final int SMALL_JOB = 2;

  /** Whether one of Open MPI's mappers places this layout. They lack Hydra's groups of parts. */
  static boolean appliesTo(Layout layout) {
    return LayoutOptions.of(layout).dialect().mapper != DialectRules.Mapper.CONVENE
        && layout.seats().isEmpty()
        && layout.mapping().width() == 1;
  }

  boolean isOrte() {
    return LayoutOptions.of(layout).dialect().mapper == DialectRules.Mapper.ORTE;
  }

  Mapping mapping() {
    return layout.mapping();
  }

  int cpusPerRank() {
    return Math.max(1, mapping().cpusPerRank());
  }

  boolean mayOverload() {
    return LayoutOptions.of(layout).overload();
  }

  /** The parts that ranks are mapped to. */
  Level mapped() {
    if (mapping().level().isPresent()) {
      return mapping().level().get();
    } else if (isOrte()) {
      return size <= SMALL_JOB && cpusPerRank() == 1 ? layout.unit() : Level.NUMA;
    } else if (cpusPerRank() > 1 || layout.binding() instanceof Binding.Unbound) {
      return Level.NODE;
    }
    return layout.binding() instanceof Binding.ToParts to ? to.level() : layout.unit();
  }

  /** Whether the binding is the launcher's default, which it drops where the CPUs are too few. */
  boolean bindsByDefault() {
    return layout.binding() instanceof Binding.Implied
        && (isOrte() ? mapping().cpusPerRank() == 0 : cpusPerRank() == 1);
  }

  /** The parts that ranks are bound to, if any. */
  Optional<Level> bound() {
    if (layout.binding() instanceof Binding.ToParts to) {
      return Optional.of(to.level());
    } else if (!(layout.binding() instanceof Binding.Implied)
        || (bindsByDefault()
            && !isOrte()
            && layout.oversubscription() == Layout.Oversubscription.ALLOWED)) {
      return Optional.empty();
    } else if (mapping().cpusPerRank() > 0) {
      return Optional.of(layout.unit());
    }
    boolean byMapping =
        isOrte()
            ? mapping().perPart() == 0 && mapping().level().orElse(Level.NODE) != Level.NODE
            : mapped() != Level.NODE;
    return Optional.of(byMapping ? mapped() : size <= SMALL_JOB ? layout.unit() : Level.NUMA);
  }

  /**
   * The part of each of a program's ranks on a host, in the order of the mapping, if no part runs
   * out of CPUs.
   *
   * @param earlier how many ranks of earlier programs the host has
   */
  List<CpuSet> locations(Topology topology, int earlier, int ranks) {
    List<CpuSet> parts = topology.parts(mapped());
    int perPart = mapping().perPart();
    List<CpuSet> locations = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      locations.add(parts.get((perPart > 0 ? rank / perPart : earlier + rank) % parts.size()));
    }
    return locations;
  }

  /**
   * The order in which a host's processes get their ranks, as indices into their locations. Each
   * list is one turn of the host, and other hosts have their turns between them.
   */
  List<List<Integer>> turns(Topology topology, List<CpuSet> locations) {
    Ranking ranking = layout.ranking();
    List<CpuSet> parts =
        topology.parts(
            ranking == Ranking.SLOT || ranking == Ranking.NODE
                ? Level.NODE
                : LayoutOptions.of(layout).rankLevel().orElse(mapped()));
    int eachPart = ranking == Ranking.SLOT || ranking == Ranking.FILL ? locations.size() : 1;
    boolean[] ranked = new boolean[locations.size()];
    int[] next = new int[parts.size()];
    List<List<Integer>> turns = new ArrayList<>();
    for (int left = locations.size(); left > 0; ) {
      if (turns.isEmpty() || ranking != Ranking.PART) {
        turns.add(new ArrayList<>());
      }
      for (int part = 0; part < next.length; part++) {
        for (int taken = 0; taken < eachPart && next[part] < ranked.length; next[part]++) {
          int process = next[part];
          if (!ranked[process] && locations.get(process).intersects(parts.get(part))) {
            ranked[process] = true;
            turns.getLast().add(process);
            taken++;
            left--;
          }
        }
      }
    }
    return turns;
  }
}
