package dev.convene.runtime.plan.pinning;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import java.util.List;

/** What each rank is pinned to: a domain, or a processor of a list. */
public sealed interface Places {
  /** These CPUs, by Linux's numbers, for a host's ranks in turn. An empty set binds nothing. */
  record Named(String variable, List<CpuSet> sets) implements Places {}

  /** Domains that are the parts of one level. */
  record Parts(Level level) implements Places {}

  /**
   * Domains of a number of cells.
   *
   * @param size 0 to share the host out among its ranks
   * @param byNumber whether a domain's cells follow Linux's numbers, and not the topology
   */
  record Sized(int size, boolean byNumber) implements Places {}

  /** The first CPU of each part of a level, taken in an order. */
  record Mapped(Level level, Pinning.Order order) implements Places {}

  /**
   * The first CPU of each part of a level, in groups of {@code grain}. The groups are rotated,
   * taken with a stride of {@code shift}, and rotated again.
   */
  record Shifted(Level level, Amount grain, Amount shift, Amount preoffset, Amount postoffset)
      implements Places {}

  /** A number, or a fraction of the processors of one part. */
  sealed interface Amount {}

  record Count(int count) implements Amount {}

  record Share(Level level, int divisor) implements Amount {}
}
