package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.job.CpuSet;

/**
 * How far a network card is from the nearest and from the farthest of a rank's CPUs. Only the order
 * of two distances has a meaning.
 *
 * <p>Open MPI spreads a package's ranks over the cards that are equally near. So there are only the
 * steps that it would find in hwloc's tree by itself: finer ones would leave cards idle.
 */
public record CardDistance(int min, int max) {
  private static final int SAME_NUMA_NODE = 1;
  private static final int SAME_PACKAGE = 2;
  private static final int SAME_HOST = 3;

  public static CardDistance of(NetworkCard card, CpuSet cpus) {
    int min = SAME_HOST;
    int max = SAME_HOST;
    CpuSet near = card.location().cpus();
    // A card whose NUMA node the firmware does not tell lists all CPUs, and is near to none.
    boolean narrow = !card.packageCpus().isEmpty() && !near.equals(card.packageCpus());
    if (cpus.intersects(card.packageCpus())) {
      min = narrow && cpus.intersects(near) ? SAME_NUMA_NODE : SAME_PACKAGE;
    }
    if (cpus.and(card.packageCpus()).equals(cpus)) {
      max = narrow && cpus.and(near).equals(cpus) ? SAME_NUMA_NODE : SAME_PACKAGE;
    }
    return new CardDistance(min, max);
  }
}
