package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.text.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps a job within its hosts' GPUs and memory, which are never oversubscribed. */
public final class HardwareLimits {
  private final JobSpec spec;
  private final JobOptions options;
  private final List<PoolHost> hosts;
  private final Map<Integer, Reserved> reserved;

  /** {@code reserved} has, by Node, what the job must leave alone. */
  public HardwareLimits(JobSpec spec, List<PoolHost> hosts, Map<Integer, Reserved> reserved) {
    this.spec = spec;
    this.hosts = hosts;
    this.reserved = reserved;
    options = JobOptions.of(spec);
  }

  /**
   * Places the job as {@link HostMapper} does.
   *
   * @throws JobException if the GPUs or the memory do not suffice. It says what was found
   */
  public Placement map(int[] busy) throws JobException {
    int[] most = hosts.stream().mapToInt(this::capacity).toArray();
    checkTotal();
    Placement placement = HostMapper.map(spec, hosts, busy, most);
    Map<Integer, Integer> indexOfNode = new HashMap<>();
    for (int index = 0; index < most.length; index++) {
      indexOfNode.put(hosts.get(index).node(), index);
    }
    for (int host = 0; host < placement.hostCount(); host++) {
      int index = indexOfNode.getOrDefault(placement.node(host), -1);
      if (placement.sizeOn(host) > most[index]) {
        throw shortage(placement.sizeOn(host), List.of(hosts.get(index)));
      }
    }
    return placement;
  }

  /** How many of the job's ranks a host's GPUs and memory suffice for. */
  public int capacity(PoolHost host) {
    return (int) Math.min(HostMapper.MAX_RANKS, Math.min(byGpus(host), byMemory(host)));
  }

  private long byGpus(PoolHost host) {
    GpuDemand demand = options.gpus().orElse(null);
    if (demand == null || demand.count() == 0) {
      return HostMapper.MAX_RANKS;
    }
    long places = 0;
    for (Gpu gpu : host.topology().hardware().gpus()) {
      places += reservedOn(host).freeShare(gpu) / demand.share();
    }
    return places / demand.count();
  }

  private long byMemory(PoolHost host) {
    return options.memory() == 0 ? HostMapper.MAX_RANKS : freeMemory(host) / options.memory();
  }

  private long freeMemory(PoolHost host) {
    return Math.max(0, host.topology().hardware().memory() - reservedOn(host).memory());
  }

  /** Checks each program on its hosts, and all programs on all of theirs. */
  private void checkTotal() throws JobException {
    long ranks = 0;
    Set<String> named = new HashSet<>();
    boolean anywhere = false;
    for (App app : spec.apps()) {
      Set<String> own = new HashSet<>();
      app.hosts().forEach(host -> own.add(host.name()));
      check(app.ranks().orElse(1), own);
      ranks += app.ranks().orElse(1);
      named.addAll(own);
      anywhere |= own.isEmpty();
    }
    if (spec.apps().size() > 1) {
      check(ranks, anywhere ? Set.of() : named);
    }
  }

  /** No names stand for all hosts. */
  private void check(long ranks, Set<String> names) throws JobException {
    List<PoolHost> usable = new ArrayList<>(hosts);
    usable.removeIf(host -> !names.isEmpty() && !names.contains(host.name()));
    // HostMapper refuses a name that the pool lacks.
    if (usable.size() >= names.size() && ranks > usable.stream().mapToLong(this::capacity).sum()) {
      throw shortage(ranks, usable);
    }
  }

  private JobException shortage(long ranks, List<PoolHost> usable) {
    String who = ranks == 1 ? "1 rank needs " : ranks + " ranks need ";
    String where =
        usable.size() == 1
            ? usable.getFirst().name() + " has "
            : "the " + usable.size() + " hosts have ";
    if (ranks > usable.stream().mapToLong(this::byGpus).sum()) {
      return new JobException(who + gpuShortage(ranks, where, usable));
    }
    String needed = Sizes.format(options.memory()) + " of memory" + (ranks == 1 ? "" : " each");
    String found =
        usable.size() == 1
            ? Sizes.format(freeMemory(usable.getFirst())) + (ranks == 1 ? " for it" : " for them")
            : "room for " + usable.stream().mapToLong(this::capacity).sum();
    return new JobException(who + needed + ", but " + where + found);
  }

  private String gpuShortage(long ranks, String where, List<PoolHost> usable) {
    GpuDemand demand = options.gpus().orElseThrow();
    long needed = demand.gpusFor(ranks);
    long found = usable.stream().mapToLong(this::freeGpus).sum();
    PoolHost fewest =
        usable.stream().min((a, b) -> Long.compare(freeGpus(a), freeGpus(b))).orElseThrow();
    Hardware hardware = fewest.topology().hardware();
    long unusable = hardware.gpus().size() - freeGpus(fewest);
    return needed
        + (needed == 1 ? " GPU, but " : " GPUs, but ")
        + where
        + (found == 0 ? "none" : found)
        + (found >= needed ? ", and a rank's GPUs must be on one host" : "")
        + " ("
        + (usable.size() == 1 ? "" : fewest.name() + " has " + freeGpus(fewest) + ": ")
        + hardware.gpuSource()
        + (unusable == 0
            ? ""
            : "; "
                + unusable
                + " more "
                + (unusable == 1 ? "is" : "are")
                + " hidden by the job's "
                + hardware.gpus().getFirst().vendor().variable()
                + " or held by other jobs")
        + ")"
        + (found > 0 && demand.total() == GpuDemand.WHOLE
            ? "; --gpus-per-rank 0.5 lets two ranks share one"
            : "");
  }

  private long freeGpus(PoolHost host) {
    return host.topology().hardware().gpus().stream()
        .filter(gpu -> reservedOn(host).freeShare(gpu) >= options.gpus().orElseThrow().share())
        .count();
  }

  private Reserved reservedOn(PoolHost host) {
    return reserved.getOrDefault(host.node(), Reserved.NONE);
  }
}
