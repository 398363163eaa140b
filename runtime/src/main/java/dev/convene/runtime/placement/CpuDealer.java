package dev.convene.runtime.placement;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.platform.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Decides which CPUs each of a host's ranks runs on. Ranks go round the parts that the mapping
 * names, each takes the next free cores of its part, and the binding widens or narrows that.
 */
public final class CpuDealer {
  private final Layout layout;
  private final String host;
  private final Topology topology;
  private final Binding binding;
  private final Level unit;
  private final List<CpuSet> units;
  private final CpuSet usable;

  private CpuDealer(Layout layout, Binding binding, String host, Topology topology)
      throws JobException {
    this.layout = layout;
    this.host = host;
    this.topology = topology;
    this.binding = binding;
    boolean byThread =
        layout.mapping().level().isEmpty()
            && layout.cpus().isEmpty()
            && binding instanceof Binding.ToParts to
            && to.level() == Level.HWTHREAD;
    unit = byThread ? Level.HWTHREAD : layout.unit();
    units = pick(topology.parts(unit), layout.cpus(), unit, "");
    usable = CpuSet.union(units);
  }

  /**
   * The CPUs of each of the job's ranks on this host, in order. Those of an unbound rank are none.
   */
  public static List<CpuSet> deal(JobSpec spec, Placement placement, int host, Topology topology)
      throws JobException {
    Layout layout = spec.layout();
    String name = placement.hostName(host);
    int[] ranks = placement.ranksOn(host);
    Binding binding = layout.binding();
    for (HostEntry entry : spec.apps().get(placement.appOf(ranks[0])).hosts()) {
      binding =
          entry.binding().isPresent() && entry.name().equals(name)
              ? entry.binding().get()
              : binding;
    }
    CpuDealer dealer = new CpuDealer(layout, binding, name, topology);
    return layout.seats().isEmpty() ? dealer.deal(ranks.length) : dealer.seat(ranks);
  }

  @SuppressWarnings("IfChainToSwitch") // Linking one takes milliseconds, and every job passes here.
  private List<CpuSet> deal(int ranks) throws JobException {
    Mapping mapping = layout.mapping();
    Level mapped = mapping.level().orElse(Level.NODE);
    if (binding instanceof Binding.Listed listed) {
      return listed(listed.sets(), ranks);
    } else if (binding instanceof Binding.ToParts to) {
      return bind(
          ranks, mapping.level().orElse(mapping.cpusPerRank() > 0 ? Level.NODE : to.level()), to);
    } else if (binding instanceof Binding.Implied && mapping.cpusPerRank() > 0) {
      return bind(ranks, mapped, new Binding.ToParts(unit, 1, true));
    } else if (binding instanceof Binding.Implied && mapped != Level.NODE) {
      return bind(ranks, mapped, new Binding.ToParts(mapped, 1, true));
    }
    return Collections.nCopies(ranks, layout.cpus().isEmpty() ? CpuSet.NONE : usable);
  }

  private List<CpuSet> bind(int ranks, Level mapped, Binding.ToParts to) throws JobException {
    int width = Math.max(1, layout.mapping().cpusPerRank());
    // No core has room for a rank that takes several.
    boolean wide =
        width > 1 && (mapped == Level.CORE || mapped == Level.HWTHREAD) && mapped == unit;
    List<Part> parts = new ArrayList<>();
    for (CpuSet cpus : groups(wide ? Level.NODE : mapped, mapped == to.level() ? to.width() : 1)) {
      parts.add(new Part(cpus));
    }
    parts.removeIf(part -> part.own.size() < width);
    if (parts.isEmpty()) {
      throw new JobException(
          "a rank cannot have "
              + width
              + " "
              + unit
              + "s on "
              + host
              + ": "
              + (wide || mapped == Level.NODE
                  ? "it has " + units.size() + " to give"
                  : "no " + mapped + " has so many"));
    }
    if (!to.mayShare() && (long) ranks * width > units.size()) {
      throw new JobException(
          ranks
              + " ranks would overload the "
              + units.size()
              + " "
              + unit
              + "s of "
              + host
              + ", which no-overload forbids");
    }
    List<CpuSet> targets = groups(to.level(), to.width());
    List<CpuSet> bound = new ArrayList<>();
    for (Part part : order(ranks, parts, width)) {
      CpuSet taken = part.take(width);
      List<CpuSet> touched = new ArrayList<>(targets);
      touched.removeIf(target -> !target.intersects(taken));
      // Unless it asked for whole cores, a rank gets one part, even where a core has several.
      bound.add(layout.mapping().cpusPerRank() > 0 ? CpuSet.union(touched) : touched.getFirst());
    }
    return bound;
  }

  /** The part of each rank. Full parts are passed over until all are full. */
  private List<Part> order(int ranks, List<Part> parts, int width) {
    int perPart = layout.mapping().perPart();
    int[] room = new int[parts.size()];
    List<Integer> order = new ArrayList<>();
    while (order.size() < ranks) {
      int before = order.size();
      for (int part = 0; part < room.length && order.size() < ranks; part++) {
        int share = Math.min(Math.max(1, perPart), Math.min(room[part], ranks - order.size()));
        order.addAll(Collections.nCopies(share, part));
        room[part] -= share;
      }
      if (order.size() == before) {
        Arrays.setAll(room, part -> perPart > 0 ? perPart : parts.get(part).own.size() / width);
      }
    }
    if (layout.ranking() == Ranking.FILL) {
      Collections.sort(order);
    } else if (perPart > 0) {
      order = interleaved(order, parts.size());
    }
    return order.stream().map(parts::get).toList();
  }

  private static List<Integer> interleaved(List<Integer> order, int parts) {
    int[] left = new int[parts];
    order.forEach(part -> left[part]++);
    List<Integer> across = new ArrayList<>();
    for (int part = 0; across.size() < order.size(); part = (part + 1) % parts) {
      if (left[part]-- > 0) {
        across.add(part);
      }
    }
    return across;
  }

  /** The usable CPUs of a level's parts, so many neighbours at a time. */
  private List<CpuSet> groups(Level level, int width) {
    List<CpuSet> parts = level == unit ? units : topology.touching(level, usable);
    List<CpuSet> groups = new ArrayList<>();
    for (int first = 0; first < parts.size(); first += width) {
      groups.add(
          CpuSet.union(parts.subList(first, Math.min(parts.size(), first + width))).and(usable));
    }
    return groups;
  }

  private List<CpuSet> listed(List<CpuSet> given, int ranks) throws JobException {
    List<CpuSet> sets =
        given.isEmpty()
            ? usable.toList().stream().map(cpu -> CpuSet.of(List.of(cpu))).toList()
            : given;
    List<CpuSet> bound = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      CpuSet cpus = sets.get(rank % sets.size());
      if (!cpus.and(usable).equals(cpus)) {
        throw new JobException(
            "cannot bind to CPUs " + cpus + " on " + host + ", where the job may use " + usable);
      }
      bound.add(cpus);
    }
    return bound;
  }

  private List<CpuSet> seat(int[] ranks) throws JobException {
    List<CpuSet> bound = new ArrayList<>();
    for (int rank : ranks) {
      String whose = " for rank " + rank;
      List<CpuSet> cores = new ArrayList<>();
      for (Seat.Spot spot : layout.seats().get(rank).spots()) {
        CpuSet within =
            spot.inPackage().isEmpty()
                ? topology.all()
                : pick(
                        topology.parts(Level.PACKAGE),
                        List.of(spot.inPackage().getAsInt()),
                        Level.PACKAGE,
                        whose)
                    .getFirst();
        cores.addAll(pick(topology.touching(unit, within), spot.cores(), unit, whose));
      }
      bound.add(binding instanceof Binding.Unbound ? CpuSet.NONE : CpuSet.union(cores));
    }
    return bound;
  }

  /** The parts with these indices, or all if none is given. */
  private List<CpuSet> pick(List<CpuSet> parts, List<Integer> indices, Level level, String purpose)
      throws JobException {
    List<CpuSet> picked = new ArrayList<>();
    for (int index : indices) {
      if (index >= parts.size()) {
        throw new JobException(
            "there is no "
                + level
                + " "
                + index
                + purpose
                + " on "
                + host
                + ": those that the job may use are counted from 0 to "
                + (parts.size() - 1));
      }
      picked.add(parts.get(index));
    }
    return indices.isEmpty() ? parts : picked;
  }

  /** A part that hands out its cores in order, and starts over when they are all taken. */
  private final class Part {
    private final List<CpuSet> own = new ArrayList<>();
    private int next;

    Part(CpuSet cpus) {
      for (CpuSet each : units) {
        if (each.intersects(cpus)) {
          own.add(each.and(cpus));
        }
      }
    }

    CpuSet take(int width) {
      next = (next + width > own.size() ? 0 : next) + width;
      return CpuSet.union(own.subList(next - width, next));
    }
  }
}
