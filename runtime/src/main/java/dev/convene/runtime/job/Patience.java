package dev.convene.runtime.job;

import java.time.Duration;
import java.util.Optional;

/**
 * How long a job is waited for.
 *
 * @param timeout after which the job is ended
 * @param grace between the signal that ends a job and SIGKILL
 * @param stallAfter how long ranks may wait on Convene before it says who waits for whom
 */
public record Patience(Optional<Duration> timeout, Duration grace, Duration stallAfter) {
  public static final Patience DEFAULT =
      new Patience(Optional.empty(), Duration.ofSeconds(5), Duration.ofSeconds(30));
}
