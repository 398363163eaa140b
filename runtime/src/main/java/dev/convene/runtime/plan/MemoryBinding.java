package dev.convene.runtime.plan;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.MemoryPolicy;
import dev.convene.runtime.plan.hardware.NumaNode;
import java.util.List;
import java.util.Optional;

/**
 * A process's memory policy.
 *
 * @param interleaved whether pages come from the nodes in turn, and not from the nearest of them
 * @param nodes Linux's numbers of the NUMA nodes
 */
public record MemoryBinding(boolean interleaved, List<Integer> nodes) {
  /** Empty if there is no policy, or Linux has no NUMA nodes. */
  static Optional<MemoryBinding> of(MemoryPolicy policy, List<NumaNode> all, CpuSet cpus) {
    if (policy == MemoryPolicy.INHERITED || all.isEmpty()) {
      return Optional.empty();
    }
    List<NumaNode> local = all.stream().filter(node -> node.cpus().intersects(cpus)).toList();
    // A rank has no local node if it is not bound, or if its own nodes have no memory.
    List<NumaNode> nodes = policy == MemoryPolicy.LOCAL && !local.isEmpty() ? local : all;
    return Optional.of(
        new MemoryBinding(
            policy == MemoryPolicy.INTERLEAVE, nodes.stream().map(NumaNode::number).toList()));
  }
}
