package dev.convene.runtime.client.batch;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The jobs that a log shows as passed. Each is one bit, at the place that its values have in
 * today's sweep. So a range may have grown since, and millions of entries take little memory.
 */
final class PassedJobs {
  private static final int PAGE = 1 << 16;

  private record Page(String words, Set<String> names, long occurrence, long number) {}

  private final Sweep sweep;
  private final Map<Page, BitSet> pages = new HashMap<>();

  PassedJobs(Sweep sweep) {
    this.sweep = sweep;
  }

  void add(List<String> words, Map<String, String> values, long occurrence) {
    long place = sweep.find(values);
    if (place >= 0) {
      Set<String> names = values.isEmpty() ? Set.of() : Set.copyOf(values.keySet());
      Page page = new Page(BatchJob.join(words), names, occurrence, place / PAGE);
      pages.computeIfAbsent(page, _ -> new BitSet()).set((int) (place % PAGE));
    }
  }

  boolean contains(BatchJob job) {
    long place = job.combination().first();
    Set<String> names = job.combination().values().keySet();
    BitSet bits =
        pages.get(
            new Page(BatchJob.join(job.line().words()), names, job.occurrence(), place / PAGE));
    return bits != null && bits.get((int) (place % PAGE));
  }
}
