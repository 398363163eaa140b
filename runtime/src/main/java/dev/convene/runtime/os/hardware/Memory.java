package dev.convene.runtime.os.hardware;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.MemoryCgroup;
import dev.convene.runtime.plan.hardware.NumaNode;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the NUMA nodes and the amount of memory that this process may use. */
final class Memory {
  private static final String NODES = "/sys/devices/system/node/";
  private static final long KIB = 1024;
  private static final long MIB = KIB * KIB;

  private Memory() {}

  static List<NumaNode> nodes(KernelFiles files) {
    Optional<List<Integer>> allowed =
        Ranges.parse(files.fields("/proc/self/status", ':').getOrDefault("Mems_allowed_list", ""));
    List<NumaNode> nodes = new ArrayList<>();
    for (int node : files.numbered(NODES, "node")) {
      CpuSet cpus = files.cpus(NODES + "node" + node + "/cpulist");
      long bytes = total(files, NODES + "node" + node + "/meminfo", "Node " + node + " MemTotal");
      if (!cpus.isEmpty() && bytes != 0 && allowed.orElse(List.of(node)).contains(node)) {
        nodes.add(new NumaNode(node, cpus, Math.max(0, bytes)));
      }
    }
    return nodes;
  }

  /** The CPUs nearest to a NUMA node that has none of its own. */
  static CpuSet nearestCpus(KernelFiles files, int node) {
    List<Integer> nodes = files.numbered(NODES, "node");
    String[] distances = files.text(NODES + "node" + node + "/distance").split(" ", -1);
    List<CpuSet> nearest = new ArrayList<>();
    int least = Integer.MAX_VALUE;
    for (int at = 0; at < Math.min(nodes.size(), distances.length); at++) {
      CpuSet cpus = files.cpus(NODES + "node" + nodes.get(at) + "/cpulist");
      int distance = Ranges.number(distances[at]);
      if (!cpus.isEmpty() && distance >= 0 && distance <= least) {
        if (distance < least) {
          nearest.clear();
        }
        least = distance;
        nearest.add(cpus);
      }
    }
    return CpuSet.union(nearest);
  }

  /**
   * The least of the host's memory, the cgroups' limits and Slurm's allocation; 0 if none is known.
   */
  static long usable(KernelFiles files, Map<String, String> environment) {
    List<Long> limits = new ArrayList<>();
    for (MemoryCgroup cgroup :
        MemoryCgroup.of(files.text("/proc/self/cgroup"), files.text("/proc/self/mountinfo"))) {
      limits.add(KernelFiles.number(files.text(cgroup.limitFile())));
    }
    limits.add(ofHost(files));
    limits.add(slurmLimit(environment));
    return limits.stream().filter(limit -> limit > 0).min(Long::compare).orElse(0L);
  }

  static long ofHost(KernelFiles files) {
    return total(files, "/proc/meminfo", "MemTotal");
  }

  private static long total(KernelFiles files, String file, String field) {
    return KIB * KernelFiles.number(files.fields(file, ':').getOrDefault(field, ""));
  }

  /** Slurm gives MiB for each host, CPU or GPU. Nothing, or 0, means all of the host's. */
  private static long slurmLimit(Map<String, String> environment) {
    long perNode = count(environment, "SLURM_MEM_PER_NODE");
    long perCpu =
        count(environment, "SLURM_MEM_PER_CPU") * count(environment, "SLURM_CPUS_ON_NODE");
    long perGpu =
        count(environment, "SLURM_MEM_PER_GPU") * count(environment, "SLURM_GPUS_ON_NODE");
    long mebibytes = perNode > 0 ? perNode : perGpu > 0 ? perGpu : perCpu;
    return Math.min(mebibytes, Long.MAX_VALUE / MIB) * MIB;
  }

  private static long count(Map<String, String> environment, String name) {
    return Math.max(0, Ranges.number(environment.getOrDefault(name, "")));
  }
}
