package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The memory of the PMIx messages that one job's ranks, or a pool's tools, have under way: a
 * request until it is answered, and a large reply until it is sent. A message that finds no room
 * waits, which slows its client. One that could not fit even alone is refused.
 */
public final class MessageQuota {
  /** Large messages have their own account, so that they never wait for open fences and gets. */
  private static final int LARGE = 256 << 10;

  /** More large messages at once would gain nothing, since one thread serves them. */
  private static final long MAX_LARGE = 256L << 20;

  /** The pools of a JVM share the budget, so no event on this loop says when memory comes free. */
  private static final Duration RETRY = Duration.ofMillis(10);

  private final MemoryBudget budget;
  private final MemoryBudget.Account small;
  private final MemoryBudget.Account large;
  private final Clock clock;
  private final Duration stallAfter;
  private final String host;
  private final Consumer<String> notices;
  private boolean stallReported;

  public MessageQuota(
      MemoryBudget budget,
      Clock clock,
      Duration stallAfter,
      String host,
      Consumer<String> notices) {
    this.budget = budget;
    this.clock = clock;
    this.stallAfter = stallAfter;
    this.host = host;
    this.notices = notices;
    small = budget.account();
    large = budget.account();
  }

  /** What becomes of a request for memory. */
  public enum Answer {
    TAKEN,
    WAIT,
    REFUSED
  }

  /**
   * Tries to take memory for one message.
   *
   * @param only whether its client has no other message under way. A small one then always fits, so
   *     that every client can make progress
   */
  public Answer take(long bytes, boolean only) {
    if (bytes < LARGE && only) {
      small.take(bytes);
      return Answer.TAKEN;
    } else if (bytes < LARGE) {
      return small.tryTake(bytes) ? Answer.TAKEN : Answer.WAIT;
    } else if (large.held() == 0) {
      return large.tryTake(bytes) ? Answer.TAKEN : Answer.REFUSED;
    }
    return large.held() + bytes <= MAX_LARGE && large.tryTake(bytes) ? Answer.TAKEN : Answer.WAIT;
  }

  /** Gives back what one {@link #take} has taken. */
  public void give(long bytes) {
    (bytes < LARGE ? small : large).give(bytes);
  }

  /** Runs {@code attempt} at short intervals until it returns true. A long wait is reported. */
  public void retry(BooleanSupplier attempt) {
    retry(attempt, stallAfter);
  }

  public String shortage() {
    return budget.shortage(host);
  }

  public void close() {
    small.close();
    large.close();
  }

  private void retry(BooleanSupplier attempt, Duration untilReport) {
    if (!untilReport.isPositive() && !stallReported) {
      stallReported = true;
      notices.accept(
          "a PMIx message has waited %s for memory on %s, where earlier ones are still under way"
              .formatted(Times.format(stallAfter), host));
    }
    clock.after(
        RETRY,
        () -> {
          if (!attempt.getAsBoolean()) {
            retry(attempt, untilReport.minus(RETRY));
          }
        });
  }
}
