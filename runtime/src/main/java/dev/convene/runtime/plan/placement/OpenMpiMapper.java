package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * How many of a program's ranks each host gets under Open MPI's launchers, in the cases where that
 * differs from {@link HostMapper}'s own count.
 */
final class OpenMpiMapper {
  private final OpenMpiPolicy policy;
  private final List<Topology> hosts;
  private final int[] free;
  private final int[] taken;

  /**
   * @param free the free slots of each host
   * @param taken the ranks that each host has already
   */
  OpenMpiMapper(OpenMpiPolicy policy, List<Topology> hosts, int[] free, int[] taken) {
    this.policy = policy;
    this.hosts = hosts;
    this.free = free;
    this.taken = taken;
  }

  /** Empty if the launcher counts as Convene does, or finds no place for some ranks. */
  Optional<int[]> counts(int size) {
    Mapping mapping = policy.mapping();
    int[] counts = new int[free.length];
    int left = size;
    if (mapping.perPart() > 0) {
      return Optional.empty();
    } else if (mapping.spread() == Mapping.Spread.ROTATE) {
      left = policy.isOrte() ? orteByNode(counts, size) : prrteByNode(counts, size);
    } else if (policy.isOrte() && mapping.spread() == Mapping.Spread.SPAN) {
      left = orteSpan(counts, size);
    } else if (!policy.isOrte() && policy.mapped() != Level.NODE) {
      left = prrteByPart(counts, size);
    } else if (!policy.isOrte()) {
      for (int host = 0; host < counts.length; host++) {
        left -= give(counts, host, Math.min(left, Math.min(free[host], cpusFor(host))));
      }
    }
    return left == 0 ? Optional.of(counts) : Optional.empty();
  }

  /** Each pass shares the rest evenly among the hosts that took any rank in the pass before. */
  private int orteByNode(int[] counts, int size) {
    boolean oversubscribed = Arrays.stream(free).asLongStream().sum() < size;
    int left = size;
    for (int open = counts.length; left > 0 && open > 0; ) {
      int share = Math.max(1, left / open);
      int extra = left - share * open;
      open = 0;
      for (int host = 0; host < counts.length; host++) {
        int room = oversubscribed ? left : free[host] - counts[host];
        if (room > 0) {
          left -=
              give(counts, host, Math.min(Math.min(room, left), extra-- > 0 ? share + 1 : share));
          open++;
        }
      }
    }
    return left;
  }

  /** Each part gets the same share, and the first ones get one more, whatever the slots. */
  private int orteSpan(int[] counts, int size) {
    int[] partsOf = new int[counts.length];
    Arrays.setAll(
        partsOf, host -> slotsFor(host) == 0 ? 0 : hosts.get(host).parts(policy.mapped()).size());
    int parts = Arrays.stream(partsOf).sum();
    int share = Math.max(1, size / Math.max(1, parts));
    int extra = Math.max(0, size - share * parts);
    int left = size;
    for (int host = 0; host < counts.length; host++) {
      int own = partsOf[host];
      left -= give(counts, host, Math.min(left, share * own + Math.min(own, extra)));
      extra -= Math.min(own, extra);
    }
    return left;
  }

  /** Two passes share the rest evenly. A host with few slots lowers the share of those after it. */
  private int prrteByNode(int[] counts, int size) {
    int left = size;
    for (int pass = 0; pass < 2; pass++) {
      int open = 0;
      for (int slots : free) {
        open += slots > 0 || mayOversubscribe() ? 1 : 0;
      }
      int share = Math.max(1, left / Math.max(1, open));
      for (int host = 0; host < counts.length; host++) {
        if (!mayOversubscribe() && free[host] > 0) {
          share = Math.min(share, free[host]);
        }
        int room = Math.min(slotsFor(host), cpusFor(host)) - counts[host];
        left -= give(counts, host, Math.min(left, Math.min(share, room)));
      }
    }
    return left;
  }

  /** A host takes ranks until it is full or, for a span, one for each part at a time. */
  private int prrteByPart(int[] counts, int size) {
    boolean span = policy.mapping().spread() == Mapping.Spread.SPAN;
    int left = size;
    for (int before = -1; left > 0 && left != before; ) {
      before = left;
      for (int host = 0; host < counts.length; host++) {
        int turn = span ? hosts.get(host).parts(policy.mapped()).size() : left;
        int room = Math.min(slotsFor(host), cpusFor(host)) - counts[host];
        left -= give(counts, host, Math.min(left, Math.min(turn, room)));
      }
    }
    return left;
  }

  private boolean mayOversubscribe() {
    return policy.layout().oversubscription() == Layout.Oversubscription.ALLOWED;
  }

  private int slotsFor(int host) {
    return mayOversubscribe() ? HostMapper.MAX_RANKS : free[host];
  }

  /** How many more ranks a host has CPUs for. PRRTE moves on from a host that has no more. */
  private int cpusFor(int host) {
    if (policy.bound().isEmpty()
        || policy.mayOverload()
        || (policy.bindsByDefault() && policy.mapped() == Level.NODE)) {
      return HostMapper.MAX_RANKS;
    }
    Topology topology = hosts.get(host);
    int ranks = 0;
    for (CpuSet part : topology.parts(policy.mapped())) {
      ranks += topology.touching(policy.layout().unit(), part).size() / policy.cpusPerRank();
    }
    return Math.max(0, ranks - taken[host]);
  }

  private static int give(int[] counts, int host, int ranks) {
    counts[host] += ranks;
    return ranks;
  }
}
