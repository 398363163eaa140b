package dev.convene.runtime.plan.placement;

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
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which CPUs each of a host's ranks runs on. Use it through {@code HostPlan}. A <i>part</i>
 * is one object of a topology level, such as a package. Ranks go round-robin over the parts that
 * the mapping names. Each takes the next free cores of its part, and the binding then widens or
 * narrows those.
 */
public final class CpuBinder {
  private final Layout layout;
  private final String host;
  private final Topology topology;
  private final Binding binding;
  private final Level unit;
  private final List<CpuSet> units;
  private final CpuSet usable;

  /** The CPUs that ranks have taken, those of the job's earlier programs too. */
  private final List<CpuSet> spent = new ArrayList<>();

  /** Whether it binds one program of a job whose programs differ in placement. */
  private boolean oneOfSeveral;

  private CpuBinder(Layout layout, Binding binding, String host, Topology topology)
      throws JobException {
    this.layout = layout;
    this.host = host;
    this.topology = topology;
    this.binding = binding;
    boolean byThread =
        layout.mapping().cpusPerRank() == 0
            && layout.cpus().isEmpty()
            && binding instanceof Binding.ToParts to
            && to.level() == Level.HWTHREAD;
    unit = byThread ? Level.HWTHREAD : layout.unit();
    units = pick(topology.parts(unit), layout.cpus(), unit, "");
    usable = CpuSet.union(units);
  }

  /**
   * The CPUs of each of the job's ranks on this host, by local rank; empty for a rank that is not
   * bound.
   */
  public static List<CpuSet> bind(JobSpec spec, Placement placement, int host, Topology topology)
      throws JobException {
    return bind(
        spec,
        placement,
        host,
        topology,
        binding(spec, placement, host, new HashMap<>()),
        openMpi(spec, placement));
  }

  /** The CPUs of every rank of a job whose hosts are all alike. */
  public static List<CpuSet> bindAll(JobSpec spec, Placement placement, Topology topology)
      throws JobException {
    record Load(List<Integer> ranks, int slots, Binding binding) {}
    OpenMpiBinder openMpi = openMpi(spec, placement);
    boolean plain = spec.layout().options().isEmpty();
    Map<Integer, Map<String, Binding>> bindings = new HashMap<>();
    Map<Load, List<CpuSet>> known = new HashMap<>();
    CpuSet[] all = new CpuSet[placement.size()];
    for (int host = 0; host < placement.hostCount(); host++) {
      Load load =
          new Load(
              plain ? List.of(placement.sizeOn(host)) : ranksByProgram(placement, host),
              openMpi == null ? 0 : openMpi.slotsOf(host),
              binding(spec, placement, host, bindings));
      List<CpuSet> cpus = known.get(load);
      if (cpus == null || !spec.layout().seats().isEmpty()) {
        cpus = bind(spec, placement, host, topology, load.binding(), openMpi);
        known.put(load, cpus);
      }
      for (int rank : placement.ranksOn(host)) {
        all[rank] = cpus.get(placement.localRankOf(rank));
      }
    }
    return List.of(all);
  }

  /** Says what of the job's pinning this host cannot follow. */
  public static Optional<String> warning(
      JobSpec spec, Placement placement, int host, Topology topology) throws JobException {
    if (!(binding(spec, placement, host, new HashMap<>()) instanceof Binding.Pinned pinned)) {
      return Optional.empty();
    }
    String name = placement.hostName(host);
    CpuSet usable = new CpuBinder(spec.layout(), pinned, name, topology).usable;
    return new PinningBinder(pinned, topology, usable).warning(name);
  }

  private static List<CpuSet> bind(
      JobSpec spec,
      Placement placement,
      int host,
      Topology topology,
      Binding binding,
      @Nullable OpenMpiBinder openMpi)
      throws JobException {
    if (openMpi != null && OpenMpiBinder.binds(spec.layout(), binding)) {
      return openMpi.bind(host, ranksByProgram(placement, host), topology);
    } else if (!LayoutOptions.of(spec.layout()).programs().isEmpty()
        && binding.equals(spec.layout().binding())) {
      return bindEachProgram(spec.layout(), placement, host, topology);
    }
    CpuBinder binder = new CpuBinder(spec.layout(), binding, placement.hostName(host), topology);
    return spec.layout().seats().isEmpty()
        ? binder.bind(placement.sizeOn(host))
        : binder.bindByRankfile(placement.ranksOn(host));
  }

  /** The cores, or hardware threads, that a job may use on a host. */
  static List<CpuSet> units(Layout layout, String host, Topology topology) throws JobException {
    return new CpuBinder(layout, layout.binding(), host, topology).units;
  }

  private static @Nullable OpenMpiBinder openMpi(JobSpec spec, Placement placement) {
    return OpenMpiPolicy.appliesTo(spec.layout()) ? new OpenMpiBinder(spec, placement) : null;
  }

  static List<Integer> ranksByProgram(Placement placement, int host) {
    int[] counts = new int[placement.appCount()];
    for (int rank : placement.ranksOn(host)) {
      counts[placement.appOf(rank)]++;
    }
    return Arrays.stream(counts).boxed().toList();
  }

  /** Binds programs that differ in placement. Each takes the cores that those before it left. */
  private static List<CpuSet> bindEachProgram(
      Layout job, Placement placement, int host, Topology topology) throws JobException {
    List<Integer> counts = ranksByProgram(placement, host);
    List<CpuSet> bound = new ArrayList<>();
    List<CpuSet> spent = List.of();
    for (int app = 0; app < counts.size(); app++) {
      if (counts.get(app) == 0) {
        continue;
      }
      Layout layout = LayoutOptions.ofProgram(job, app);
      CpuBinder binder =
          new CpuBinder(layout, layout.binding(), placement.hostName(host), topology);
      binder.oneOfSeveral = true;
      binder.spent.addAll(spent);
      if (layout.binding() instanceof Binding.Implied
          || layout.binding() instanceof Binding.ToParts) {
        bound.addAll(binder.bind(counts.get(app)));
      } else {
        // A list of CPUs is indexed by local rank.
        List<CpuSet> own =
            binder
                .bind(placement.sizeOn(host))
                .subList(bound.size(), bound.size() + counts.get(app));
        bound.addAll(own);
        binder.spent.addAll(layout.binding() instanceof Binding.Unbound ? List.of() : own);
      }
      spent = binder.spent;
    }
    return bound;
  }

  /**
   * The binding of the host's entry, or else the job's. {@code byApp} caches the entries' bindings.
   */
  private static Binding binding(
      JobSpec spec, Placement placement, int host, Map<Integer, Map<String, Binding>> byApp) {
    int app = placement.appOf(placement.ranksOn(host)[0]);
    Map<String, Binding> byHost = byApp.get(app);
    if (byHost == null) {
      byHost = new HashMap<>();
      for (HostEntry entry : spec.apps().get(app).hosts()) {
        if (entry.binding().isPresent()) {
          byHost.put(entry.name(), entry.binding().get());
        }
      }
      byApp.put(app, byHost);
    }
    return byHost.getOrDefault(placement.hostName(host), spec.layout().binding());
  }

  @SuppressWarnings("IfChainToSwitch") // A switch takes milliseconds to link.
  private List<CpuSet> bind(int ranks) throws JobException {
    Mapping mapping = layout.mapping();
    Level mapped = mapping.level().orElse(Level.NODE);
    if (binding instanceof Binding.Listed listed) {
      return listed(listed.sets(), ranks);
    } else if (binding instanceof Binding.Pinned pinned) {
      return new PinningBinder(pinned, topology, usable).bind(ranks);
    } else if (binding instanceof Binding.ToParts to
        && !oneOfSeveral
        && HydraBinder.binds(layout, to)) {
      return new HydraBinder(topology, mapping, to).bind(ranks);
    } else if (binding instanceof Binding.ToParts to) {
      return bindToParts(
          ranks, mapping.level().orElse(mapping.cpusPerRank() > 0 ? Level.NODE : to.level()), to);
    } else if (binding instanceof Binding.Implied && mapping.cpusPerRank() > 0) {
      return bindToParts(ranks, mapped, new Binding.ToParts(unit, 1, true));
    } else if (binding instanceof Binding.Implied
        && mapped != Level.NODE
        && ranks <= units.size()) {
      // Ranks that outnumber the cores do better if Linux may move them.
      return bindToParts(ranks, mapped, new Binding.ToParts(mapped, mapping.width(), true));
    }
    return Collections.nCopies(ranks, layout.cpus().isEmpty() ? CpuSet.NONE : usable);
  }

  private List<CpuSet> bindToParts(int ranks, Level mapped, Binding.ToParts to)
      throws JobException {
    int cores = layout.mapping().cpusPerRank();
    if (!to.mayShare() && (long) ranks * Math.max(1, cores) > units.size()) {
      throw overloaded(ranks, units.size(), unit, host);
    }
    // The grain is what a rank takes from its part: cores, or several of the parts that it is bound
    // to.
    Level grain = cores == 0 && to.width() > 1 ? to.level() : unit;
    int width = cores > 0 ? cores : to.width();
    List<CpuSet> targets = groups(to.level(), 1);
    List<CpuSet> bound = new ArrayList<>();
    for (Part part :
        width == 1 ? order(ranks, parts(mapped, grain), 1) : wide(ranks, mapped, grain, width)) {
      CpuSet taken = part.take(width);
      spent.add(taken);
      List<CpuSet> touched = new ArrayList<>(targets);
      touched.removeIf(target -> !target.intersects(taken));
      // Unless it asks for more, a rank is bound to one part, even if its core has several.
      bound.add(cores > 0 || width > 1 ? CpuSet.union(touched) : touched.getFirst());
    }
    return bound;
  }

  /** The part of each rank, where each takes several grains. */
  private List<Part> wide(int ranks, Level mapped, Level grain, int width) throws JobException {
    Mapping mapping = layout.mapping();
    // No core has room for a rank that takes several.
    Level within = mapped.compareTo(grain) <= 0 && mapping.width() == 1 ? Level.NODE : mapped;
    List<Part> parts = parts(within, grain);
    if (mapping.cpusPerRank() == 0) {
      return order(ranks, parts, width);
    } else if (within == Level.NODE) {
      // A rank's cores lie in one package, if there is room for all ranks that way.
      List<Part> places = new ArrayList<>();
      for (Part part : parts(Level.PACKAGE, grain)) {
        places.addAll(Collections.nCopies(part.own.size() / width, part));
      }
      if (places.size() >= ranks) {
        return places.subList(0, ranks);
      }
    }
    parts.removeIf(part -> part.own.size() < width);
    if (parts.isEmpty()) {
      throw tooWide(
          width,
          unit,
          host,
          within == Level.NODE
              ? "it has " + units.size() + " to give"
              : "no " + mapped + " has so many");
    }
    return order(ranks, parts, width);
  }

  static JobException overloaded(int ranks, int units, Level unit, String host) {
    return new JobException(
        "%s ranks would overload the %s %ss of %s, which no-overload forbids"
            .formatted(ranks, units, unit, host));
  }

  static JobException tooWide(int width, Level unit, String host, String why) {
    return new JobException(
        "a rank cannot have %s %ss on %s: %s".formatted(width, unit, host, why));
  }

  private List<Part> parts(Level level, Level grain) {
    List<CpuSet> grains = groups(grain, 1);
    if (!spent.isEmpty()) {
      CpuSet taken = CpuSet.union(spent);
      List<CpuSet> free = grains.stream().filter(cpus -> !cpus.intersects(taken)).toList();
      grains = free.size() < Math.max(1, layout.mapping().cpusPerRank()) ? grains : free;
    }
    List<Part> parts = new ArrayList<>();
    for (CpuSet cpus : groups(level, layout.mapping().width())) {
      Part part = new Part(cpus, grains);
      if (!part.own.isEmpty()) {
        parts.add(part);
      }
    }
    return parts;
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
        Arrays.setAll(
            room, part -> perPart > 0 ? perPart : Math.max(1, parts.get(part).own.size() / width));
      }
    }
    if (layout.ranking() == Ranking.FILL) {
      Collections.sort(order);
    } else if (perPart > 0
        && layout.ranking() != Ranking.SLOT
        && layout.ranking() != Ranking.NODE) {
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

  /** The usable CPUs of a level's parts, in groups of {@code width} neighbouring parts. */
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
      CpuSet cpus =
          given.isEmpty() || rank < sets.size() ? sets.get(rank % sets.size()) : CpuSet.NONE;
      if (!cpus.and(usable).equals(cpus)) {
        throw new JobException(
            "cannot bind to CPUs " + cpus + " on " + host + ", where the job may use " + usable);
      }
      bound.add(cpus);
    }
    return bound;
  }

  private List<CpuSet> bindByRankfile(int[] ranks) throws JobException {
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

  /** A part that hands out its grains in order, and starts over when they are all taken. */
  private static final class Part {
    private final List<CpuSet> own = new ArrayList<>();
    private int next;

    Part(CpuSet cpus, List<CpuSet> grains) {
      for (CpuSet grain : grains) {
        if (grain.intersects(cpus)) {
          own.add(grain.and(cpus));
        }
      }
    }

    CpuSet take(int width) {
      List<CpuSet> taken = new ArrayList<>();
      while (taken.size() < Math.min(width, own.size())) {
        taken.add(own.get(next));
        next = (next + 1) % own.size();
      }
      return CpuSet.union(taken);
    }
  }
}
