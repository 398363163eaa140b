package dev.convene.runtime.job;

import java.util.List;
import java.util.Optional;

/**
 * How a job ended.
 *
 * @param failure why it failed; empty if it passed
 * @param lastWords the last lines of stderr of the rank that failed, if one did
 * @param outputAbandoned whether output was dropped, because the job had to end and nobody read it
 * @param explanation what the failed rank's host found out about its end, in lines for people: the
 *     stack of a crash, a lack of memory, or what to try next
 */
public record JobResult(
    Optional<Failure> failure,
    List<String> lastWords,
    boolean outputAbandoned,
    List<String> explanation) {
  public JobResult {
    lastWords = List.copyOf(lastWords);
    explanation = List.copyOf(explanation);
  }

  public JobResult(Optional<Failure> failure, List<String> lastWords, boolean outputAbandoned) {
    this(failure, lastWords, outputAbandoned, List.of());
  }

  /** The result of a job that failed, with no lines of stderr to quote. */
  public static JobResult of(Failure failure) {
    return new JobResult(Optional.of(failure), List.of(), false);
  }

  /** The failure's message, followed by the lines of the explanation. Empty if the job passed. */
  public Optional<String> message() {
    return failure.map(
        cause ->
            cause.message() + (explanation.isEmpty() ? "" : "\n" + String.join("\n", explanation)));
  }

  /** The exit status: 0 only if every rank ended well and all output was taken. */
  public int status() {
    return failure.isPresent() ? failure.get().status() : 0;
  }
}
