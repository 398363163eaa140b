package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Failure;
import java.util.List;

/**
 * A failure, and the time when a Node saw it. One rank's death soon kills others, and their
 * failures can reach the Head first, by a shorter path. The time tells which was the cause.
 *
 * @param micros the time of day on that Node's host
 * @param stderrTail the end of the stderr of the rank that failed, once that is known
 * @param explanation what that rank's Node has found out about its exit, once that is known
 */
public record TimedFailure(
    Failure failure, long micros, List<String> stderrTail, List<String> explanation) {
  /**
   * A larger difference in time means that the hosts' clocks disagree, not that a report was
   * overtaken.
   */
  private static final long TRUSTED_MICROS = 1_000_000;

  public TimedFailure(Failure failure, long micros) {
    this(failure, micros, List.of(), List.of());
  }

  /**
   * Picks the likely cause, out of this failure and one that arrived later. A lost host outranks a
   * rank's failure at about the same time.
   */
  public TimedFailure orEarlier(TimedFailure later) {
    long lead = micros - later.micros;
    if (failure instanceof Failure.HostLost) {
      return this;
    } else if (later.failure instanceof Failure.HostLost) {
      return lead > -TRUSTED_MICROS ? later : this;
    }
    return (lead > 0 && lead < TRUSTED_MICROS) || later.failure.equals(failure) ? later : this;
  }
}
