package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Seat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Limits the number of CPUs that one file may name, since a short range can stand for thousands.
 * Equal sets of CPUs become one object, since millions of small sets would fill the heap.
 */
final class CpuLimit {
  private static final int LIMIT = 8_000_000;
  private static final int MAX_SETS = 100_000;

  private final Map<CpuSet, CpuSet> sets = new HashMap<>();
  private final Map<Seat.Spot, Seat.Spot> spots = new HashMap<>();
  private long named;

  /** Counts a spot's cores, and returns the spot to keep. */
  Seat.Spot add(Seat.Spot spot) throws JobException {
    count(Math.max(1, spot.cores().size()));
    return shared(spot, spots);
  }

  /** Counts a binding's CPUs, and returns the binding to keep. */
  Binding add(Binding binding) throws JobException {
    if (!(binding instanceof Binding.Listed listed)) {
      return binding;
    }
    List<CpuSet> kept = new ArrayList<>();
    for (CpuSet set : listed.sets()) {
      // A bit set with high numbers takes memory for the low ones too.
      count(set.bits().cardinality() + set.bits().length() / Long.SIZE);
      kept.add(shared(set, sets));
    }
    return new Binding.Listed(kept);
  }

  private void count(long cpus) throws JobException {
    named += cpus;
    if (named > LIMIT) {
      throw new JobException("a file may name " + LIMIT + " CPUs at most");
    }
  }

  private static <T> T shared(T set, Map<T, T> known) throws JobException {
    T first = known.putIfAbsent(set, set);
    if (known.size() > MAX_SETS) {
      throw new JobException("a file may name " + MAX_SETS + " different sets of CPUs at most");
    }
    return first == null ? set : first;
  }
}
