package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.job.CpuSet;

/**
 * A NUMA node that has CPUs, and memory that this process may use.
 *
 * @param number Linux's number of it
 * @param memory its bytes; 0 if they are not known
 */
public record NumaNode(int number, CpuSet cpus, long memory) {}
