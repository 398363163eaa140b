package dev.convene.runtime.client.batch;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes the jobs of a batch as they are needed: each line, for every combination. */
public final class BatchJobs {
  /** Where the lines come from. */
  public interface Lines {
    /** The next line, or null at the end. After an error, the following line is next. */
    TextFile.@Nullable Line next() throws JobException;
  }

  private final Lines lines;
  private final Sweep sweep;
  private final boolean counted;

  /** How often each line's words have occurred. */
  private final Map<String, Integer> occurrences = new HashMap<>();

  private TextFile.@Nullable Line line;
  private Set<String> names = Set.of();
  private int earlierLines;
  private long nextNumber;

  /**
   * @param counted whether equal lines are told apart, as a log and output files need it. Without
   *     that, endless input takes no memory
   */
  public BatchJobs(Lines lines, Sweep sweep, boolean counted) {
    this.lines = lines;
    this.sweep = sweep;
    this.counted = counted;
  }

  /** The next job, or null at the end. After an error, the following line's first job is next. */
  public @Nullable BatchJob next() throws JobException {
    if (line == null || nextNumber == sweep.size()) {
      line = lines.next();
      if (line == null) {
        return null;
      }
      names = sweep.namesFor(line.words());
      earlierLines =
          counted ? occurrences.merge(BatchJob.join(line.words()), 1, Integer::sum) - 1 : 0;
      nextNumber = 0;
    }
    Combination combination = sweep.combination(nextNumber++, names);
    return new BatchJob(
        line, combination, earlierLines * combination.copies() + combination.copy() + 1);
  }
}
