package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.HostEntry;

/**
 * A host of a pool, as the Head knows it.
 *
 * @param entry its name, and the slots that the pool has there
 * @param node the number of its Node
 */
public record PoolHost(HostEntry entry, int node, Topology topology) {
  public String name() {
    return entry.name();
  }
}
