package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Reads this machine's CPU topology from sysfs, within this thread's CPU affinity. */
final class Cpus {
  private static final String SYSTEM = "/sys/devices/system/";

  private Cpus() {}

  static Topology topology() {
    CpuSet allowed = affinity();
    Map<Level, List<CpuSet>> parts = new EnumMap<>(Level.class);
    List<CpuSet> cores = groups(allowed, "/topology/thread_siblings_list");
    parts.put(Level.CORE, cores);
    // On processors where only some cores share an L2 cache, those are the last cores. If the last
    // core has its own, no other core's file needs to be read.
    String l2 = "/cache/index2/shared_cpu_list";
    if (!list(SYSTEM + "cpu/cpu" + allowed.toList().getLast() + l2)
        .bits()
        .equals(cores.getLast().bits())) {
      parts.put(Level.L2CACHE, groups(allowed, l2));
    }
    parts.put(Level.L3CACHE, groups(allowed, "/cache/index3/shared_cpu_list"));
    parts.put(Level.PACKAGE, groups(allowed, "/topology/core_siblings_list"));
    List<CpuSet> numa = new ArrayList<>();
    for (int node : list(SYSTEM + "node/has_cpu").toList()) {
      numa.add(list(SYSTEM + "node/node" + node + "/cpulist"));
    }
    parts.put(Level.NUMA, numa);
    // availableProcessors() already takes the cgroup's CPU quota into account.
    return Topology.of(parts, allowed, Runtime.getRuntime().availableProcessors());
  }

  private static CpuSet affinity() {
    byte[] mask = Libc.schedGetaffinity();
    if (mask == null) {
      throw new SystemException("cannot read the CPU affinity");
    }
    return new CpuSet(BitSet.valueOf(mask));
  }

  /** The sets of CPUs that share a part. It reads one file for each set, not one for each CPU. */
  private static List<CpuSet> groups(CpuSet allowed, String file) {
    List<CpuSet> groups = new ArrayList<>();
    for (BitSet left = allowed.bits(); !left.isEmpty(); ) {
      int cpu = left.nextSetBit(0);
      groups.add(list(SYSTEM + "cpu/cpu" + cpu + file));
      left.andNot(groups.getLast().bits());
      left.clear(cpu);
    }
    return groups;
  }

  private static CpuSet list(String path) {
    String text = RawText.decode(Descriptors.readFile(path, 0).orElse(new byte[0]));
    return CpuSet.of(Ranges.parse(text.strip()).orElse(List.of()));
  }
}
