package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;

/**
 * Limits the number of CPUs that one file may name, since a short range can stand for thousands.
 */
final class CpuLimit {
  private static final int LIMIT = 8_000_000;

  private long named;

  void add(long cpus) throws JobException {
    named += cpus;
    if (named > LIMIT) {
      throw new JobException("a file may name " + LIMIT + " CPUs at most");
    }
  }

  void add(Binding binding) throws JobException {
    if (binding instanceof Binding.Listed listed) {
      for (CpuSet set : listed.sets()) {
        // A bit set with high numbers takes memory for the low ones too.
        add(set.bits().cardinality() + set.bits().length() / Long.SIZE);
      }
    }
  }
}
