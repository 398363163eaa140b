package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Failure;
import java.util.List;

/**
 * A failure, and when a Node saw it. One rank's death soon brings down others, and their news can
 * take a shorter way to the Head.
 *
 * @param micros the time of day on that Node's host
 * @param lastWords the end of the stderr of the rank that failed, once that is known
 */
public record TimedFailure(Failure failure, long micros, List<String> stderrTail) {
  /**
   * A larger difference shows that hosts' clocks are wrong, rather than that news was overtaken.
   */
  private static final long TRUSTED_MICROS = 1_000_000;

  /** Of this and one that arrived later, that which is the cause of the other. */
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
