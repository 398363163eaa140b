package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.plan.hardware.Gpu;
import java.util.Map;

/**
 * What of a host a job must leave alone.
 *
 * @param cpus the CPUs of other jobs. They are used if the host has no others
 * @param gpus by a GPU's index, the share that other jobs hold. All of a GPU is reserved if the
 *     job's variables hide it
 * @param memory the bytes that other jobs have reserved
 */
public record Reserved(CpuSet cpus, Map<Integer, Integer> gpus, long memory) {
  public static final Reserved NONE = new Reserved(CpuSet.NONE, Map.of(), 0);

  public Reserved cpus(CpuSet others) {
    return new Reserved(others, gpus, memory);
  }

  /** The share of a GPU that the job may take. */
  public int freeShare(Gpu gpu) {
    return Math.max(0, GpuDemand.WHOLE - gpus.getOrDefault(gpu.index(), 0));
  }
}
