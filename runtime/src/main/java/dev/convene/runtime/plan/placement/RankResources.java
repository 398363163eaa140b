package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Gpu;
import java.util.List;

/**
 * The CPUs and GPUs of some ranks, by their index.
 *
 * @param cpus a set is empty for a rank that is not bound
 */
public record RankResources(List<CpuSet> cpus, List<List<Gpu>> gpus) {}
