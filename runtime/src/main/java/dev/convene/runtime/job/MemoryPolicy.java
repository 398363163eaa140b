package dev.convene.runtime.job;

/** The NUMA nodes from which Linux takes a rank's memory. */
public enum MemoryPolicy {
  /** As for Convene's own process: by default, the node of the CPU that first touches a page. */
  INHERITED,
  /** Only the nodes of the CPUs that the rank is bound to. */
  LOCAL,
  /** All nodes that have CPUs, page by page in turn. */
  INTERLEAVE
}
