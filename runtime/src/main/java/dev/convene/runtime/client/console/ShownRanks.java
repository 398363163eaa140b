package dev.convene.runtime.client.console;

import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.options.JobOptions;
import java.util.Optional;

/**
 * The filter of {@code --show-ranks}. It applies only to Convene's own stdout and stderr, so every
 * file has all output. The same numbers choose the ranks of a spawned job.
 */
final class ShownRanks {
  private final StandardStreams streams;
  private volatile Optional<RankSet> ranks = Optional.empty();

  ShownRanks(StandardStreams streams) {
    this.streams = streams;
  }

  /** Until this is called, nothing is hidden. */
  void choose(JobSpec spec) {
    ranks = JobOptions.of(spec).shownRanks();
  }

  boolean hides(int rank, OutputFile destination) {
    return ranks.isPresent()
        && !ranks.get().contains(rank)
        && (destination.equals(streams.stdout) || destination.equals(streams.stderr));
  }
}
