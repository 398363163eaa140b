package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.placement.GpuLocality.Distance;
import dev.convene.runtime.plan.placement.GpuLocality.Domain;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses the GPUs of a host's ranks. Ranks that take a part of a GPU fill one before they begin
 * the next, which leaves whole GPUs to other jobs. The host must have enough, as {@link
 * HardwareLimits} checks.
 */
final class GpuPicker {
  private final GpuDemand demand;
  private final GpuLocality locality;
  private final Reserved reserved;
  private final List<Gpu> gpus;

  /** By a GPU's index, the share that the job has taken so far. */
  private final Map<Integer, Integer> taken = new HashMap<>();

  GpuPicker(GpuDemand demand, List<Gpu> gpus, GpuLocality locality, Reserved reserved) {
    this.demand = demand;
    this.gpus = gpus;
    this.locality = locality;
    this.reserved = reserved;
  }

  /**
   * GPUs for ranks that have no cores yet. A rank's GPUs are of one domain if possible, and by
   * preference of one that has cores for it.
   *
   * @param cores how many cores each rank needs at least
   * @param free the CPUs that no other job holds
   */
  List<List<Gpu>> beforeCores(int[] cores, CpuSet free) {
    List<Domain> domains = locality.domains();
    long[] coresLeft = new long[domains.size()];
    for (int domain = 0; domain < coresLeft.length; domain++) {
      coresLeft[domain] = domains.get(domain).cores().stream().filter(free::intersects).count();
    }
    List<List<Gpu>> picked = new ArrayList<>();
    for (int needed : cores) {
      List<Gpu> best = List.of();
      int bestDomain = -1;
      for (int domain = 0; domain < coresLeft.length; domain++) {
        List<Gpu> fitting = fitting(domains.get(domain).gpus());
        if (fitting.size() < demand.count()) {
          continue;
        }
        boolean hasCores = coresLeft[domain] >= needed;
        if (bestDomain < 0
            || (hasCores == (coresLeft[bestDomain] >= needed)
                ? order().compare(fitting.getFirst(), best.getFirst()) < 0
                : hasCores)) {
          best = fitting;
          bestDomain = domain;
        }
      }
      if (bestDomain >= 0) {
        coresLeft[bestDomain] -= needed;
      }
      List<Gpu> own = new ArrayList<>();
      take(bestDomain >= 0 ? best : fitting(gpus), own);
      picked.add(own);
    }
    return picked;
  }

  /**
   * GPUs for ranks that are bound already. No rank takes a far GPU before all have the near ones.
   */
  List<List<Gpu>> nearestTo(List<CpuSet> cpus) {
    List<List<Gpu>> picked = new ArrayList<>();
    cpus.forEach(_ -> picked.add(new ArrayList<>()));
    for (Distance distance : Distance.values()) {
      for (int rank = 0; rank < cpus.size(); rank++) {
        if (picked.get(rank).size() < demand.count()) {
          CpuSet bound = cpus.get(rank);
          List<Gpu> near = fitting(gpus);
          // A part of a GPU fills one of its domain, though the rank's cores are another's own.
          boolean skipped = distance == Distance.OWN && demand.share() < GpuDemand.WHOLE;
          near.removeIf(gpu -> skipped || locality.distance(gpu, bound).compareTo(distance) > 0);
          take(near, picked.get(rank));
        }
      }
    }
    return picked;
  }

  private void take(List<Gpu> candidates, List<Gpu> own) {
    for (Gpu gpu :
        candidates.subList(0, Math.min(candidates.size(), demand.count() - own.size()))) {
      taken.merge(gpu.index(), demand.share(), Integer::sum);
      own.add(gpu);
    }
  }

  /** Those of some GPUs that have room for a rank, the best first. */
  private List<Gpu> fitting(List<Gpu> some) {
    List<Gpu> fitting = new ArrayList<>(some);
    fitting.removeIf(gpu -> freeShare(gpu) < demand.share());
    fitting.sort(order());
    return fitting;
  }

  private Comparator<Gpu> order() {
    return (a, b) ->
        freeShare(a) == freeShare(b)
            ? gpus.indexOf(a) - gpus.indexOf(b)
            : freeShare(a) - freeShare(b);
  }

  private int freeShare(Gpu gpu) {
    return reserved.freeShare(gpu) - taken.getOrDefault(gpu.index(), 0);
  }
}
