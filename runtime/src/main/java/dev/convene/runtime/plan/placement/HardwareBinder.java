package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.placement.GpuLocality.Domain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives a host's ranks their GPUs and CPUs, in a job that takes GPUs or is mapped by auto. Use it
 * through {@code HostPlan}. There are three ways:
 *
 * <ul>
 *   <li>If the job says where its ranks run, {@link CpuBinder} binds them, and {@link GpuPicker}
 *       finds the nearest GPUs.
 *   <li>Otherwise {@link GpuPicker} goes first, and {@link NearCores} finds the nearest cores.
 *   <li>With auto and no number of GPUs, {@link AutoBinder} shares out the cores, and all GPUs go
 *       to the nearest ranks.
 * </ul>
 */
public final class HardwareBinder {
  private final JobSpec spec;
  private final JobOptions options;
  private final Placement placement;
  private final Topology topology;
  private final boolean choosesCpus;

  /** {@code topology} is that of the whole host. */
  public HardwareBinder(JobSpec spec, Placement placement, Topology topology) {
    this.spec = spec;
    this.placement = placement;
    this.topology = topology;
    options = JobOptions.of(spec);
    choosesCpus = leavesCpusOpen(spec) && (options.auto() || isAnyGpuLocated());
  }

  /** Whether a job needs this binder. */
  public static boolean appliesTo(JobSpec spec) {
    return JobOptions.of(spec).takesGpus() || JobOptions.of(spec).auto();
  }

  /** Whether a job's options leave it to Convene where on a host its ranks run. */
  public static boolean leavesCpusOpen(JobSpec spec) {
    for (App app : spec.apps()) {
      if (app.hosts().stream().anyMatch(host -> host.binding().isPresent())) {
        return false;
      }
    }
    return LayoutOptions.ofPrograms(spec.layout()).stream()
        .allMatch(
            layout ->
                layout.seats().isEmpty()
                    && layout.mapping().level().orElse(Level.NODE) == Level.NODE
                    && (layout.binding() instanceof Binding.Implied
                        || layout.binding() instanceof Binding.ToParts));
  }

  /** What each rank of one host gets, by local rank. */
  public RankResources bind(int host, Reserved reserved) throws JobException {
    Topology free = topology.without(reserved.cpus()).orElse(topology);
    return bind(
        host, reserved, choosesCpus ? List.of() : CpuBinder.bind(spec, placement, host, free));
  }

  /**
   * What every rank of the job gets, if all hosts have this topology. Hosts with the same load are
   * bound only once.
   */
  public RankResources bindAll(Map<Integer, Reserved> reservedByNode) throws JobException {
    record Load(List<Integer> programs, List<CpuSet> cpus, Map<Integer, Integer> reserved) {}
    List<CpuSet> given = choosesCpus ? List.of() : CpuBinder.bindAll(spec, placement, topology);
    List<CpuSet> cpus = new ArrayList<>(Collections.nCopies(placement.size(), CpuSet.NONE));
    List<List<Gpu>> gpus = new ArrayList<>(Collections.nCopies(placement.size(), List.of()));
    Map<Load, RankResources> known = new HashMap<>();
    for (int host = 0; host < placement.hostCount(); host++) {
      int[] ranks = placement.ranksOn(host);
      Reserved reserved = reservedByNode.getOrDefault(placement.node(host), Reserved.NONE);
      Load load =
          new Load(
              CpuBinder.ranksByProgram(placement, host),
              choosesCpus ? given : Arrays.stream(ranks).mapToObj(given::get).toList(),
              reserved.gpus());
      RankResources own = known.get(load);
      if (own == null) {
        own = bind(host, reserved, load.cpus());
        known.put(load, own);
      }
      for (int local = 0; local < ranks.length; local++) {
        cpus.set(ranks[local], own.cpus().get(local));
        gpus.set(ranks[local], own.gpus().get(local));
      }
    }
    return new RankResources(cpus, gpus);
  }

  /** {@code given} are the ranks' CPUs, unless this binder chooses them. */
  private RankResources bind(int host, Reserved reserved, List<CpuSet> given) throws JobException {
    List<CpuSet> all = CpuBinder.units(spec.layout(), placement.hostName(host), topology);
    List<CpuSet> free = all.stream().filter(core -> !core.intersects(reserved.cpus())).toList();
    free = free.isEmpty() ? all : free;
    GpuLocality locality = new GpuLocality(topology, all);
    List<Layout> layouts =
        Arrays.stream(placement.ranksOn(host))
            .mapToObj(rank -> LayoutOptions.ofProgram(spec.layout(), placement.appOf(rank)))
            .toList();
    if (options.takesWholeHosts()) {
      List<Gpu> gpus = new ArrayList<>(topology.hardware().gpus());
      gpus.removeIf(gpu -> !options.takesGpus() || reserved.freeShare(gpu) < GpuDemand.WHOLE);
      List<CpuSet> cpus = choosesCpus ? shareCores(layouts, free, locality, gpus) : given;
      return new RankResources(cpus, shareGpus(cpus, locality, gpus));
    }
    GpuDemand demand = options.gpus().orElseThrow();
    GpuPicker picker = new GpuPicker(demand, topology.hardware().gpus(), locality, reserved);
    if (!choosesCpus) {
      return new RankResources(given, picker.nearestTo(given));
    }
    int[] counts = layouts.stream().mapToInt(HardwareBinder::coresAskedFor).toArray();
    int[] least = Arrays.stream(counts).map(count -> Math.max(1, count)).toArray();
    checkCores(host, layouts, least, all.size());
    List<List<Gpu>> gpus = picker.beforeCores(least, CpuSet.union(free));
    List<List<CpuSet>> cores = new NearCores(locality, free, gpus).take(counts, demand);
    List<CpuSet> cpus = new ArrayList<>();
    for (int rank = 0; rank < counts.length; rank++) {
      cpus.add(widened(layouts.get(rank), CpuSet.union(cores.get(rank)), CpuSet.union(free)));
    }
    return new RankResources(cpus, gpus);
  }

  private List<CpuSet> shareCores(
      List<Layout> layouts, List<CpuSet> free, GpuLocality locality, List<Gpu> gpus) {
    List<Domain> domains = new ArrayList<>();
    for (Domain domain : locality.domains()) {
      List<Gpu> usable = domain.gpus().stream().filter(gpus::contains).toList();
      if (!usable.isEmpty()) {
        domains.add(new Domain(usable, domain.cores().stream().filter(free::contains).toList()));
      }
    }
    int least = layouts.stream().mapToInt(HardwareBinder::coresAskedFor).max().orElseThrow();
    List<CpuSet> cpus = new ArrayList<>();
    for (List<CpuSet> share :
        new AutoBinder(topology, free, domains).share(layouts.size(), Math.max(1, least))) {
      Layout layout = layouts.get(cpus.size());
      int asked = coresAskedFor(layout);
      CpuSet own =
          CpuSet.union(asked > 0 && asked < share.size() ? share.subList(0, asked) : share);
      cpus.add(widened(layout, own, CpuSet.union(free)));
    }
    return cpus;
  }

  /** Every GPU goes to a near rank, or if ranks are more, every rank to a near GPU. */
  private static List<List<Gpu>> shareGpus(
      List<CpuSet> cpus, GpuLocality locality, List<Gpu> gpus) {
    List<List<Gpu>> shares = new ArrayList<>();
    cpus.forEach(_ -> shares.add(new ArrayList<>()));
    if (gpus.size() >= cpus.size()) {
      int[] ranks =
          Shares.nearest(
              gpus.size(),
              cpus.size(),
              (gpu, rank) -> locality.distance(gpus.get(gpu), cpus.get(rank)));
      for (int gpu = 0; gpu < ranks.length; gpu++) {
        shares.get(ranks[gpu]).add(gpus.get(gpu));
      }
    } else if (!gpus.isEmpty()) {
      int[] chosen =
          Shares.nearest(
              cpus.size(),
              gpus.size(),
              (rank, gpu) -> locality.distance(gpus.get(gpu), cpus.get(rank)));
      for (int rank = 0; rank < chosen.length; rank++) {
        shares.get(rank).add(gpus.get(chosen[rank]));
      }
    }
    return shares;
  }

  private void checkCores(int host, List<Layout> layouts, int[] counts, int cores)
      throws JobException {
    long total = Arrays.stream(counts).asLongStream().sum();
    for (int rank = 0; rank < counts.length; rank++) {
      Layout layout = layouts.get(rank);
      if (counts[rank] > cores) {
        throw CpuBinder.tooWide(
            counts[rank], layout.unit(), placement.hostName(host), "it has " + cores + " to give");
      } else if (total > cores
          && layout.binding() instanceof Binding.ToParts to
          && !to.mayShare()) {
        throw CpuBinder.overloaded(counts.length, cores, layout.unit(), placement.hostName(host));
      }
    }
  }

  /** A rank's number of cores, or 0 if it has named none. */
  private static int coresAskedFor(Layout layout) {
    return layout.mapping().cpusPerRank() == 0
            && layout.binding() instanceof Binding.ToParts to
            && to.level().compareTo(Level.CORE) <= 0
        ? to.width()
        : layout.mapping().cpusPerRank();
  }

  /** The parts of {@code --bind-to} that a rank's cores lie in. */
  private CpuSet widened(Layout layout, CpuSet cores, CpuSet usable) {
    if (!(layout.binding() instanceof Binding.ToParts to)) {
      return cores;
    }
    List<CpuSet> parts = topology.touching(to.level(), cores);
    return CpuSet.union(
            layout.mapping().cpusPerRank() > 0
                ? parts
                : parts.subList(0, Math.min(parts.size(), to.width())))
        .and(usable);
  }

  /** Where no GPU's place is known, no core is nearer than another, so ranks need no binding. */
  private boolean isAnyGpuLocated() {
    return topology.hardware().gpus().stream().anyMatch(gpu -> !gpu.location().cpus().isEmpty());
  }
}
