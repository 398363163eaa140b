package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a spawn asks for its job as a whole, apart from the layout.
 *
 * @param features those that the spawn turns on or off. The others are as in the parent
 * @param tagged whether each line of the job's output is to name its rank
 * @param stamped whether each line is to have its time
 */
public record SpawnOptions(
    Map<Feature, Boolean> features,
    Optional<Duration> timeout,
    Optional<Colocation> colocation,
    boolean tagged,
    boolean stamped,
    EndEvent endEvent) {

  /**
   * Puts the new ranks on the hosts of other ranks.
   *
   * @param count how many ranks go on each of those hosts, or with {@code perProc} beside each rank
   * @param daemons whether the new ranks are a debugger's daemons, and the others their target
   */
  public record Colocation(List<Proc> procs, int count, boolean perProc, boolean daemons) {}

  /** When the parent job gets an event for the job's end. */
  public enum EndEvent {
    ALWAYS,
    AT_FAILURE,
    NEVER
  }

  /** The job with these features. */
  public JobSpec withFeatures(JobSpec spec) {
    JobSpec changed = spec;
    for (Map.Entry<Feature, Boolean> feature : features.entrySet()) {
      changed = changed.feature(feature.getKey(), feature.getValue());
    }
    return changed;
  }
}
