package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.placement.GpuLocality.Distance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives a host's ranks the cores that are nearest to their GPUs.
 *
 * <p>All ranks take what they can at one distance before any looks farther. So a rank is far from
 * its GPU only if no nearer core was left, and it shares a core only if none was left at all.
 */
final class NearCores {
  private final GpuLocality locality;
  private final List<CpuSet> cores;
  private final List<CpuSet> free;
  private final List<List<Gpu>> gpus;
  private final List<List<CpuSet>> taken = new ArrayList<>();

  /**
   * @param cores those that the job may use
   * @param gpus the GPUs of each rank
   */
  NearCores(GpuLocality locality, List<CpuSet> cores, List<List<Gpu>> gpus) {
    this.locality = locality;
    this.cores = cores;
    this.gpus = gpus;
    free = new ArrayList<>(cores);
    gpus.forEach(_ -> taken.add(new ArrayList<>()));
  }

  /**
   * The cores of each rank.
   *
   * @param counts how many each rank needs, or 0 for its share of its GPUs' own cores
   */
  List<List<CpuSet>> take(int[] counts, GpuDemand demand) {
    int[] wanted = withShares(counts, demand);
    for (Distance distance : Distance.values()) {
      for (int rank = 0; rank < counts.length && !free.isEmpty(); rank++) {
        int count = distance == Distance.OWN ? wanted[rank] : Math.max(1, counts[rank]);
        if (taken.get(rank).size() < count) {
          List<CpuSet> near = within(free, rank, distance);
          near = near.subList(0, Math.min(near.size(), count - taken.get(rank).size()));
          taken.get(rank).addAll(near);
          free.removeAll(near);
        }
      }
    }
    share(counts);
    return taken;
  }

  /** The counts, with each 0 replaced by the rank's share. */
  private int[] withShares(int[] counts, GpuDemand demand) {
    Map<List<Gpu>, Integer> users = new HashMap<>();
    gpus.forEach(own -> users.merge(own, 1, Integer::sum));
    int[] wanted = counts.clone();
    for (int rank = 0; rank < counts.length; rank++) {
      if (counts[rank] == 0) {
        int share = locality.ownCores(gpus.get(rank)) / (GpuDemand.WHOLE / demand.share());
        // Other jobs may hold some of those cores.
        int left = within(cores, rank, Distance.OWN).size() / users.getOrDefault(gpus.get(rank), 1);
        wanted[rank] = Math.max(1, Math.min(share, left));
      }
    }
    // Shares shrink, the largest first, until there is a core for a rank that has no own ones.
    for (long excess = Arrays.stream(wanted).asLongStream().sum() - cores.size();
        excess > 0;
        excess--) {
      int largest = -1;
      for (int rank = 0; rank < counts.length; rank++) {
        if (counts[rank] == 0 && wanted[rank] > (largest < 0 ? 1 : wanted[largest])) {
          largest = rank;
        }
      }
      if (largest < 0) {
        break;
      }
      wanted[largest]--;
    }
    return wanted;
  }

  /** Ranks that still lack cores take the nearest ones again, in turn. */
  private void share(int[] counts) {
    Map<List<CpuSet>, Integer> turns = new HashMap<>();
    for (int rank = 0; rank < counts.length; rank++) {
      List<CpuSet> own = taken.get(rank);
      int count = Math.max(1, counts[rank]);
      for (Distance distance : List.of(Distance.DOMAIN, Distance.PACKAGE, Distance.HOST)) {
        if (own.size() < count) {
          List<CpuSet> near = within(cores, rank, distance);
          int lacking = count - own.size();
          int first = turns.merge(List.copyOf(near), lacking, Integer::sum) - lacking;
          Collections.rotate(near, -first);
          near.removeAll(own);
          own.addAll(near.subList(0, Math.min(near.size(), lacking)));
        }
      }
    }
  }

  private List<CpuSet> within(List<CpuSet> some, int rank, Distance distance) {
    CpuSet near = locality.cpus(gpus.get(rank), distance);
    List<CpuSet> found = new ArrayList<>(some);
    found.removeIf(core -> !core.intersects(near));
    return found;
  }
}
