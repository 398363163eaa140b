package dev.convene.runtime.job;

import java.util.List;
import java.util.Optional;

/**
 * How a job ended.
 *
 * @param failure why it failed; empty if it passed
 * @param lastWords the last lines of stderr of the rank that failed, if one did
 * @param outputAbandoned whether output was dropped, because the job had to end and nobody read it
 */
public record JobResult(
    Optional<Failure> failure, List<String> lastWords, boolean outputAbandoned) {
  public JobResult {
    lastWords = List.copyOf(lastWords);
  }

  /** The result of a job that failed, with no lines of stderr to quote. */
  public static JobResult of(Failure failure) {
    return new JobResult(Optional.of(failure), List.of(), false);
  }

  /** The exit status: 0 only if every rank ended well and all output was taken. */
  public int status() {
    return failure.isPresent() ? failure.get().status() : 0;
  }
}
