package dev.convene.runtime.job.options;

import java.util.List;

/**
 * Whether a job is started again after a failure, and how often that has happened.
 *
 * @param max how many restarts it may have
 * @param retries whether each attempt stands alone, as in a batch. It then has a time limit of its
 *     own, and is sized for the hosts that are left
 * @param spares hosts of its pool that get ranks only in place of another host
 * @param count how many restarts have come before this attempt
 * @param firstName the PMIx namespace of the first attempt; empty during that attempt
 */
public record Restarts(int max, boolean retries, List<String> spares, int count, String firstName) {
  public static final Restarts NONE = new Restarts(0, false, List.of(), 0, "");

  public static Restarts upTo(int max, List<String> spares) {
    return new Restarts(max, false, spares, 0, "");
  }

  public static Restarts retries(int max) {
    return new Restarts(max, true, List.of(), 0, "");
  }

  /** For the next attempt at the job whose first attempt has this name. */
  public Restarts next(String first) {
    return new Restarts(max, retries, spares, count + 1, first);
  }
}
