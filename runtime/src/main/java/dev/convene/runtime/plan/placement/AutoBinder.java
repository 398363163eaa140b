package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.placement.GpuLocality.Domain;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * {@code --map-by auto}: shares out the cores of a host among its ranks.
 *
 * <p>If every GPU domain can have a rank and has cores for its ranks, ranks go to those domains.
 * Otherwise they go to the NUMA nodes. A rank has several NUMA nodes only if there are fewer ranks
 * than nodes, on the host or in its domain. Within a domain or node, ranks get neighbouring cores,
 * so they share a cache only with their neighbours.
 */
final class AutoBinder {
  private final Topology topology;
  private final List<CpuSet> cores;
  private final List<Domain> domains = new ArrayList<>();

  /**
   * @param cores those that the job may use
   * @param domains the GPUs that it may use, with those of these cores that are near them
   */
  AutoBinder(Topology topology, List<CpuSet> cores, List<Domain> domains) {
    this.topology = topology;
    this.cores = cores;
    this.domains.addAll(domains);
    this.domains.sort(Comparator.comparingInt(this::position));
  }

  /** The cores of each rank. {@code least} is the number that a rank should have. */
  List<List<CpuSet>> share(int ranks, int least) {
    int[] sizes = domains.stream().mapToInt(domain -> domain.gpus().size()).toArray();
    int[] counts = domains.isEmpty() ? sizes : Shares.apportion(ranks, sizes);
    if (!suits(counts, least)) {
      return split(cores, ranks, least);
    }
    List<List<CpuSet>> shares = new ArrayList<>();
    for (int domain = 0; domain < counts.length; domain++) {
      shares.addAll(split(domains.get(domain).cores(), counts[domain], least));
    }
    return shares;
  }

  private boolean suits(int[] counts, int least) {
    List<CpuSet> all = domains.stream().flatMap(domain -> domain.cores().stream()).toList();
    // Domains that overlap would give a core twice.
    boolean suits = counts.length > 0 && all.stream().distinct().count() == all.size();
    for (int domain = 0; domain < counts.length; domain++) {
      suits &=
          counts[domain] > 0 && (long) counts[domain] * least <= domains.get(domain).cores().size();
    }
    return suits;
  }

  /** Splits some cores among ranks, along the borders of NUMA nodes if each then has enough. */
  private List<List<CpuSet>> split(List<CpuSet> some, int ranks, int least) {
    List<List<CpuSet>> nodes = new ArrayList<>();
    for (CpuSet node : topology.touching(Level.NUMA, CpuSet.union(some))) {
      nodes.add(some.stream().filter(core -> node.bits().get(core.first())).toList());
    }
    nodes.removeIf(List::isEmpty);
    List<List<CpuSet>> split = new ArrayList<>();
    if (ranks < nodes.size()) {
      for (int rank = 0; rank < ranks; rank++) {
        split.add(Shares.run(nodes, rank, ranks).stream().flatMap(List::stream).toList());
      }
    } else {
      int[] counts = Shares.apportion(ranks, nodes.stream().mapToInt(List::size).toArray());
      for (int node = 0; node < counts.length; node++) {
        split.addAll(evenly(nodes.get(node), counts[node]));
      }
    }
    boolean tooFew = split.stream().anyMatch(own -> own.size() < least);
    return tooFew ? evenly(some, ranks) : split;
  }

  /** Ranks that outnumber the cores share out the hardware threads. */
  private List<List<CpuSet>> evenly(List<CpuSet> some, int ranks) {
    List<CpuSet> parts =
        ranks > some.size() ? topology.touching(Level.HWTHREAD, CpuSet.union(some)) : some;
    List<List<CpuSet>> split = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      split.add(Shares.run(parts, rank, ranks));
    }
    return split;
  }

  /** Where a domain's cores begin. One that has none comes last. */
  private int position(Domain domain) {
    return domain.cores().isEmpty() ? cores.size() : cores.indexOf(domain.cores().getFirst());
  }
}
