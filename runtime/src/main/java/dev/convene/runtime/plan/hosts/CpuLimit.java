package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;

/** Counts the CPUs that a file names, since a short range stands for thousands. */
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
        // A set of high numbers takes room for the low ones too.
        add(set.bits().cardinality() + set.bits().length() / Long.SIZE);
      }
    }
  }
}
