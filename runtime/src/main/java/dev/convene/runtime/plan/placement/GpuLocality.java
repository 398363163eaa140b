package dev.convene.runtime.plan.placement;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.hardware.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How near each core of a host is to each of its GPUs.
 *
 * <p>GPUs that have the same nearest cores form a <i>domain</i>, which most often is a NUMA node.
 * The domain's cores are split evenly among its GPUs, and a GPU's part is called its <i>own</i>.
 * That does not depend on what other jobs hold, so jobs on different GPUs get different cores.
 */
final class GpuLocality {
  /** From the nearest to the farthest. Each includes those before it. */
  enum Distance {
    OWN,
    DOMAIN,
    PACKAGE,
    HOST
  }

  /**
   * GPUs with the same nearest cores.
   *
   * @param cores those of the nearest cores that may be used; there may be none
   */
  record Domain(List<Gpu> gpus, List<CpuSet> cores) {}

  private final List<CpuSet> cores;
  private final List<Domain> domains = new ArrayList<>();

  /** By a GPU's index, the CPUs within each distance. */
  private final Map<Integer, Map<Distance, CpuSet>> within = new HashMap<>();

  /** {@code cores} are the cores or hardware threads that the job may use on an idle host. */
  GpuLocality(Topology topology, List<CpuSet> cores) {
    this.cores = cores;
    Map<CpuSet, List<Gpu>> byCpus = new LinkedHashMap<>();
    for (Gpu gpu : topology.hardware().gpus()) {
      CpuSet near = gpu.location().cpus();
      byCpus
          .computeIfAbsent(near.isEmpty() ? topology.all() : near, _ -> new ArrayList<>())
          .add(gpu);
    }
    byCpus.forEach(
        (near, gpus) -> {
          Domain domain = new Domain(gpus, cores.stream().filter(near::intersects).toList());
          domains.add(domain);
          CpuSet inDomain = CpuSet.union(domain.cores());
          CpuSet inPackage = CpuSet.union(topology.touching(Level.PACKAGE, near));
          for (int index = 0; index < gpus.size(); index++) {
            CpuSet own = CpuSet.union(Shares.run(domain.cores(), index, gpus.size()));
            within.put(
                gpus.get(index).index(),
                Map.of(
                    Distance.OWN,
                    own,
                    Distance.DOMAIN,
                    inDomain,
                    Distance.PACKAGE,
                    inPackage,
                    Distance.HOST,
                    topology.all()));
          }
        });
  }

  /** The domains, in the order of their first GPUs. */
  List<Domain> domains() {
    return domains;
  }

  /** How many cores these GPUs have as their own. */
  int ownCores(List<Gpu> gpus) {
    return (int) cores.stream().filter(cpus(gpus, Distance.OWN)::intersects).count();
  }

  /** How near the nearest of some CPUs is to a GPU. A GPU with no known place is far from all. */
  Distance distance(Gpu gpu, CpuSet cpus) {
    for (Distance distance : Distance.values()) {
      if (!gpu.location().cpus().isEmpty() && cpus(gpu, distance).intersects(cpus)) {
        return distance;
      }
    }
    return Distance.HOST;
  }

  /** The CPUs within a distance of a GPU. */
  CpuSet cpus(Gpu gpu, Distance distance) {
    return requireNonNull(requireNonNull(within.get(gpu.index())).get(distance));
  }

  /** The CPUs within a distance of any of these GPUs. */
  CpuSet cpus(List<Gpu> gpus, Distance distance) {
    return CpuSet.union(gpus.stream().map(gpu -> cpus(gpu, distance)).toList());
  }
}
