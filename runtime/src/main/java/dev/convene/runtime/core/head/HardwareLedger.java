package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.GpuScope;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Reserved;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/** The GPUs and memory of a pool that jobs hold. It is the {@link SlotLedger}'s. */
final class HardwareLedger {
  /**
   * What one job holds of one host: a share of each of some GPUs, by index, and bytes of memory.
   */
  private record Held(Map<Integer, Integer> gpus, long memory) {}

  private final Map<Integer, GpuScope> scopes = new HashMap<>();

  /** By Node, and then by job. */
  private final Map<Integer, Map<Integer, Held>> held = new HashMap<>();

  void found(int node, GpuScope scope) {
    scopes.put(node, scope);
  }

  void hold(int job, HostPlan plan) {
    JobOptions options = JobOptions.of(plan.spec());
    Map<Integer, Integer> shares = new HashMap<>();
    for (List<Gpu> own : plan.gpus()) {
      for (Gpu gpu : own) {
        if (options.gpus().isPresent()) {
          shares.merge(gpu.index(), options.gpus().get().share(), Integer::sum);
        } else {
          shares.put(gpu.index(), GpuDemand.WHOLE);
        }
      }
    }
    held.computeIfAbsent(plan.placement().node(plan.host()), _ -> new HashMap<>())
        .put(job, new Held(shares, options.memory() * plan.cpus().size()));
  }

  void release(Message.Launch launch) {
    launch
        .placement()
        .hosts()
        .forEach(host -> held.getOrDefault(host.node(), new HashMap<>()).remove(launch.job()));
  }

  /**
   * By Node, the GPUs and memory that a job must leave alone.
   *
   * @param counts says whose holdings count, by the job's number
   */
  Map<Integer, Reserved> reserved(JobSpec spec, Collection<PoolHost> hosts, IntPredicate counts) {
    Map<Integer, Reserved> reserved = new HashMap<>();
    for (PoolHost host : hosts) {
      Map<Integer, Integer> gpus =
          scopes
              .getOrDefault(host.node(), GpuScope.OWN_CHOICE)
              .hidden(spec, host.topology().hardware());
      long memory = 0;
      for (Map.Entry<Integer, Held> job : held.getOrDefault(host.node(), Map.of()).entrySet()) {
        if (counts.test(job.getKey())) {
          job.getValue().gpus().forEach((gpu, share) -> gpus.merge(gpu, share, Integer::sum));
          memory += job.getValue().memory();
        }
      }
      if (!gpus.isEmpty() || memory > 0) {
        reserved.put(host.node(), new Reserved(CpuSet.NONE, gpus, memory));
      }
    }
    return reserved;
  }
}
