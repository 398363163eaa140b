package dev.convene.cli.serve;

import dev.convene.runtime.job.JobObserver.Intake;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a job's stdin from the client, one piece at a time, and anew for each attempt. At most
 * one question is open, so every answer can be matched to its offset. Any thread may use it.
 */
final class JobInput {
  private final LongConsumer ask;

  /** Where the current attempt takes its input. Null between attempts. */
  private @Nullable Intake intake;

  private long offset;
  private boolean asked;

  /** Whether the open question is that of an attempt that has ended. */
  private boolean outdated;

  /** {@code ask} asks the client for the piece at an offset. */
  JobInput(LongConsumer ask) {
    this.ask = ask;
  }

  synchronized void attemptStarted(Intake ranks) {
    intake = ranks;
    offset = 0;
    if (!asked) {
      askFor(ranks);
    }
  }

  synchronized void attemptEnded() {
    intake = null;
    outdated = asked;
  }

  /** Takes the client's answer. Returns false if no question is open. */
  synchronized boolean offer(byte[] piece) {
    if (!asked) {
      return false;
    }
    asked = false;
    Intake ranks = intake;
    if (ranks != null && outdated) {
      askFor(ranks);
    } else if (ranks != null) {
      offset += piece.length;
      ranks.offer(
          piece,
          wantsMore -> {
            if (wantsMore && piece.length > 0) {
              askFor(ranks);
            }
          });
    }
    return true;
  }

  private synchronized void askFor(Intake ranks) {
    if (ranks.equals(intake)) {
      asked = true;
      outdated = false;
      ask.accept(offset);
    }
  }
}
